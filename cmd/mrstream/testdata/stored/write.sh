#!/bin/sh
# Writes the fixtures that the current folder lacks. See README.md.
set -eu

# run and streaming GROUP/NAME ARGUMENT... make that output of the group's records.
run() {
	name=$1
	shift
	[ -e "$name" ] || mrstream run "${name%/*}/records.tsv" -q --no-sync -o "$name" "$@"
}
streaming() {
	name=$1
	shift
	[ -e "$name" ] || mrstream streaming -D mrstream.quiet=true -D mrstream.no-sync=true "$@" \
		-input "${name%/*}/records.tsv" -output "$name" -mapper cat -reducer cat
}

for codec in none gzip bzip2 zstd xz lz4 deflate snappy hadoop-lz4; do
	run "words/text-$codec" --compress "$codec"
done
for codec in none gzip bzip2 zstd deflate snappy hadoop-lz4; do
	run "words/seqfile-$codec" --output-format seqfile --compress "$codec"
done
run nothing/null-none --output-format null -m 'echo unwritten'

for output in words/text,typedbytes integers/byte,int integers/long,vint integers/vlong,vlong \
	fractions/float,double bytes/bytes,bytes booleans/boolean,null; do
	run "${output%/*}/types-${output#*/}" --output-format seqfile --output-types "${output#*/}"
done
run bytes/io-rawbytes --output-format seqfile --io rawbytes -m "printf '\0\0\0\3\0\n\377\0\0\0\1\t\0\0\0\1a\0\0\0\2\r\n'"
[ -e words/io-typedbytes ] ||
	mrstream run words/seqfile-none -q -o words/io-typedbytes --output-format seqfile --io typedbytes -m cat

run words/sized --part-size 8 --compress zstd
run words/sized-routed --part-size 8 --route-by 1 -m "sed 's|^|all	|'"
run table/sized --keep-header --part-size 1K

# file GROUP/NAME ARGUMENT... is run for one file.
file() {
	name=$1
	shift
	[ -e "$name" ] || mrstream run "${name%/*}/records.tsv" -q --no-sync --split-lines 1 --output-file "$name" "$@"
}
for suffix in txt gz bz2 zst xz lz4 deflate snappy; do
	file "words/file.$suffix"
done
file words/file.seq --output-format seqfile --compress zstd
file table/file.tsv.gz --keep-header
for suffix in gz zst; do
	[ -e "blocks.$suffix" ] || yes "$(printf %063d 0)" | head -n 70000 | mrstream run -q --no-sync --output-file "blocks.$suffix"
done

for codec in gzip:9 bzip2:9 zstd:19 xz:6 lz4:9 deflate:9 hadoop-lz4:9; do
	run "words/level-${codec%:*}" --compress "$codec"
done
run words/suffix --suffix .tsv --compress zstd
run words/named-by-input --name-by-input --suffix .txt --compress gzip

schema='id:long not null,price:decimal(9,2),at:timestamptz,tags:list<string>,user:struct<name:string,seen:map<string,boolean>>,dt:string'
for codec in none gzip zstd; do
	run "rows/parquet-$codec" --output-format parquet --schema "$schema" --compress "$codec"
done
run rows/hive --output-format parquet --schema "$schema" --route-by .dt
file rows/file.parquet --schema "$schema"

run words/routed --route-by 1 --compress gzip -m "sed '1,2s|^|../up	|; 3,\$s|^|dt=1	|'"
run words/skipped --skip-bad-records 1 --map-for 'records.tsv=cat' --map-for "bad.tsv=awk '/bad/ { exit 1 }'" words/bad.tsv

# Only this front end compresses a SequenceFile's values one by one, or loads typed bytes.
for codec in Default Gzip BZip2 ZStandard Snappy Lz4; do
	streaming "words/hadoop-record-$codec" -D mapred.output.compress=true \
		-D "mapred.output.compression.codec=org.apache.hadoop.io.compress.${codec}Codec" \
		-outputformat org.apache.hadoop.mapred.SequenceFileOutputFormat
done
streaming words/hadoop-blocks -D mapred.output.compress=true -D mapred.output.compression.type=BLOCK \
	-D io.seqfile.compress.blocksize=1 -outputformat org.apache.hadoop.mapred.SequenceFileOutputFormat
streaming words/hadoop-text -D mapred.output.compress=true
[ -e words/hadoop-loadtb ] || mrstream streaming dumptb words/seqfile-none | mrstream streaming loadtb words/hadoop-loadtb/pairs

[ -e succeeded.json ] || mrstream run words/records.tsv -q -j 1 --memory 64M --split-size 1M --env MODE=x \
	--map-for '*.tsv=echo reporter:counter:Files,read,1 >&2; yes a | head -n 1000; cat' -m cat -c cat -r cat \
	--key 1 --sort 1r --reducers 2 --partition hash --report succeeded.json >/dev/null
[ -e failed.json ] || ! mrstream run words/records.tsv -j 1 --attempts 2 -m 'echo no >&2; exit 3' -o unmade --report failed.json
rm -rf .unmade.work
