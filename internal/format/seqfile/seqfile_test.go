package seqfile

import (
	"bytes"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/writable"
)

var hadoopFiles = []string{
	"text", "int-long", "vint-vlong", "float-double", "bool-bytes", "null-text",
	"record-default", "record-gzip", "record-snappy", "block-default", "block-bzip2", "block-lz4",
}

func TestHadoopsFiles(t *testing.T) {
	for _, name := range hadoopFiles {
		file := testdata(t, name+".seq")
		for _, size := range []int{len(file), 100, 7} {
			pairs, err := readSplits(t, file, size, roomy)
			var lines []string
			for _, p := range pairs {
				lines = append(lines, p[0]+"\t"+p[1]+"\n")
			}
			want := name
			if kind, _, _ := strings.Cut(name, "-"); kind == "record" || kind == "block" {
				want = kind
				slices.Sort(lines)
			}
			if got := strings.Join(lines, ""); err != nil || got != string(testdata(t, want+".txt")) {
				t.Errorf("%s in splits of %d: %v\n%s", name, size, err, got)
			}
		}
	}
}

func TestSplitsAndWritesAsHadoopDoes(t *testing.T) {
	unpack, err := zlib.NewReader(bytes.NewReader(testdata(t, "big.seq.deflate")))
	if err != nil {
		t.Fatal(err)
	}
	file, err := io.ReadAll(unpack)
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []int{225, 225, 225, 25} {
		r, err := open(t, file, int64(i)*MinSplitSize, int64(i+1)*MinSplitSize, roomy)
		if err != nil {
			t.Fatal(err)
		}
		if pairs, err := drain(t, r); len(pairs) != want || err != nil {
			t.Errorf("split %d has %d records, want %d: %v", i, len(pairs), want, err)
		}
	}

	r := mustOpen(t, file, roomy)
	h := r.header
	var ours bytes.Buffer
	w, err := NewWriter(&ours, WriterOptions{KeyClass: h.KeyClass, ValueClass: h.ValueClass})
	for err == nil {
		var key, value writable.Value
		if key, value, err = r.Next(); err == nil {
			err = w.Append(key, value)
		}
	}
	if closeErr := w.Close(); !isEnd(err) || closeErr != nil {
		t.Fatal(err, closeErr)
	}
	// Hadoop's file was given extra sync points, and its marker is random.
	theirRuns := bytes.Split(file[h.Size:], h.sync[:])
	ourRuns := bytes.Split(ours.Bytes()[h.Size:], mustOpen(t, ours.Bytes(), roomy).header.sync[:])
	if !bytes.HasPrefix(ours.Bytes(), file[:h.Size-markerSize]) || !bytes.Equal(slices.Concat(ourRuns...), slices.Concat(theirRuns...)) {
		t.Error("the same records give other bytes than Hadoop's, sync points aside")
	}
	if want := 1 + len(file)/MinSplitSize; len(ourRuns) != want {
		t.Errorf("%d runs of records between sync points, want %d", len(ourRuns), want)
	}
}

func TestEveryCodecRoundTrips(t *testing.T) {
	pairs := randomPairs(seeded(), 10, 3000)
	pairs = slices.Insert(pairs, 5, pair{}, pair{"long", strings.Repeat("0123456789", wholeLimit/9)})
	for _, l := range allLayouts() {
		for _, pairs := range [][]pair{pairs, nil} {
			file := write(t, l.text(8000), pairs, 3)
			if got, err := readSplits(t, file, len(file)/2, roomy); err != nil || !slices.Equal(got, pairs) {
				t.Errorf("%s: %d of %d records, %v", l, len(got), len(pairs), err)
			}
		}
		if !bytes.Equal(write(t, l.text(0), pairs[:6], 0), write(t, l.text(0), pairs[:6], 0)) {
			t.Errorf("%s: two writes differ", l)
		}
	}
}

func TestRecordsOfNothing(t *testing.T) {
	for _, l := range allLayouts() {
		file := write(t, l.options(writable.Null.JavaName(), 10), make([]pair, 12), 0)
		if got, err := readWhole(t, file, roomy); len(got) != 12 || err != nil {
			t.Errorf("%s: %d records, %v", l, len(got), err)
		}
	}
}

func TestEachRecordIsInOneSplit(t *testing.T) {
	random := seeded()
	for round := range 90 {
		l := basicLayouts[round%len(basicLayouts)]
		longest := []int{5, 300, 2 * bufferSize}[random.IntN(3)]
		pairs := randomPairs(random, random.IntN(25), longest)
		class := []string{writable.Text.JavaName(), ownClass}[random.IntN(2)]
		file := write(t, l.options(class, 1+random.IntN(3*longest)), pairs, random.IntN(4))
		for range 3 {
			size := 1 + len(file)/100 + random.IntN(1+len(file)>>random.IntN(8))
			if got, err := readSplits(t, file, size, roomy); err != nil || !slices.Equal(got, pairs) {
				t.Fatalf("round %d, %s, splits of %d: %d of %d records, %v", round, l, size, len(got), len(pairs), err)
			}
		}
	}
}

func TestSyncPointAtTheEdgeOfTheBuffer(t *testing.T) {
	for length := bufferSize - 3*syncSize; length < bufferSize+syncSize; length++ {
		pairs := []pair{{"a", strings.Repeat("\xff", length)}, {"b", "c"}}
		r, err := open(t, write(t, plain.text(0), pairs, 2), 1, math.MaxInt64, roomy)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := drain(t, r); err != nil || !slices.Equal(got, pairs[1:]) {
			t.Fatalf("after a value of %d bytes: %d records, %v", length, len(got), err)
		}
	}
}

func TestAFileInsideAValue(t *testing.T) {
	inner := string(write(t, plain.text(0), randomPairs(seeded(), 6, 20), 2))
	pairs := []pair{{"part-00000", inner}, {"z", "z"}}
	file := write(t, plain.text(0), pairs, 2)
	for size := 1; size < len(file); size += 9 {
		if got, err := readSplits(t, file, size, roomy); err != nil || !slices.Equal(got, pairs) {
			t.Fatalf("splits of %d: %d records, %v", size, len(got), err)
		}
	}
}

func TestAValueThatHoldsTheFilesOwnMarker(t *testing.T) {
	pairs := randomPairs(seeded(), 4, 20)
	inner := string(write(t, plain.text(0), pairs, 2))
	pairs = append(pairs, pair{"the same first record", inner}, pair{"z", "z"})
	file := write(t, plain.text(0), pairs, 2)
	refused := 0
	for cut := int64(1); cut < int64(len(file)); cut++ {
		in := iotest.OneByteReader(bytes.NewReader(file))
		h, err := ReadHeader(in)
		if err != nil {
			t.Fatal(err)
		}
		first, err := drain(t, NewReader(in, h, 0, cut, roomy))
		if err != nil && strings.Contains(err.Error(), "read the file as one split") {
			refused++
			continue
		}
		second, err2 := drain(t, NewReader(bytes.NewReader(file[max(cut, h.Size):]), h, cut, math.MaxInt64, roomy))
		if err != nil || err2 != nil || !slices.Equal(append(first, second...), pairs) {
			t.Fatalf("cut at %d: %d and %d records, %v, %v", cut, len(first), len(second), err, err2)
		}
	}
	if got, err := readWhole(t, file, roomy); refused == 0 || err != nil || !slices.Equal(got, pairs) {
		t.Errorf("%d cuts refused; as one split: %d records, %v", refused, len(got), err)
	}
}

func TestOffset(t *testing.T) {
	pairs := []pair{{"a", "1"}, {"b", "2"}, {"c", "3"}}
	r := mustOpen(t, write(t, plain.text(0), pairs, 3), roomy)
	for _, want := range []int64{78, 90, 102 + int64(syncSize)} {
		if _, _, err := r.Next(); err != nil || r.Offset() != want {
			t.Errorf("offset %d, want %d: %v", r.Offset(), want, err)
		}
	}
	r = mustOpen(t, write(t, layout{"gzip", true}.text(0), pairs, 0), roomy)
	for range pairs {
		if _, _, err := r.Next(); err != nil || r.Offset() != r.header.Size {
			t.Errorf("offset %d in the first block: %v", r.Offset(), err)
		}
	}
}

func TestRecognize(t *testing.T) {
	for head, want := range map[string]bool{
		"SEQ\x06": true, "SEQ\x06\x19org": true, "SEQ\x04\x19org": true, "SEQ\x03\x00\x19org": true,
		"": false, "SEQ": false, "SEQ\tname\n": false, "SEQ\n": false, "SEQUENCE": false, "SEQ\x01name\x01": false,
	} {
		if Recognize([]byte(head)) != want {
			t.Errorf("%q: want %t", head, want)
		}
	}
}

func TestHeaderErrors(t *testing.T) {
	const classes, marker = "SEQ\x06\x01K\x01V", "0123456789abcdef"
	for header, want := range map[string]string{
		"":                                       "not a SequenceFile",
		"SEQ\x01name\n":                          "not a SequenceFile",
		"SEQ\x05\x19org":                         "this is version 5",
		"SEQ\x06":                                "cut short at byte 4",
		"SEQ\x06\x8c\x7f\xff\xff\xff":            "length 2147483647",
		"SEQ\x06\x02\x1b[":                       `"\x1b[" is not a class name`,
		"SEQ\x06\x2d" + rcFileKeyClass + "\x01V": "RCFile",
		classes + "\x02":                         "neither 0 nor 1",
		classes + "\x00\x01":                     "not as compressed",
		classes + "\x00\x00\xff\xff\xff\xff":     "negative count",
		classes + "\x00\x00\x7f\xff\xff\xff":     "cut short at byte 14",
		classes + "\x01\x00\x08LzoCodec\x00\x00\x00\x00" + marker: `compressed with "LzoCodec"`,
	} {
		if _, err := ReadHeader(strings.NewReader(header)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", header, err)
		}
	}
}

func TestHeaderWithMetadata(t *testing.T) {
	header := "SEQ\x06\x01K\x01V\x00\x00\x00\x00\x00\x02\x01a\x00\x01b\x8e\x04\x01" + strings.Repeat("m", 1025) + "0123456789abcdef"
	in := strings.NewReader(header + "rest")
	h, err := ReadHeader(in)
	if err != nil || h.KeyClass != "K" || h.ValueClass != "V" || h.Size != int64(len(header)) || in.Len() != len("rest") {
		t.Errorf("%+v, %d bytes left, %v", h, in.Len(), err)
	}
}

func TestWriterRefuses(t *testing.T) {
	xz, _ := codec.Named("xz")
	for want, o := range map[string]WriterOptions{
		"not a Java class name": {KeyClass: ownClass},
		"needs a codec":         {KeyClass: ownClass, ValueClass: ownClass, Block: true},
		"compressed with xz":    {KeyClass: ownClass, ValueClass: ownClass, Codec: xz},
	} {
		if _, err := NewWriter(io.Discard, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	w, err := NewWriter(io.Discard, plain.text(0))
	if err != nil {
		t.Fatal(err)
	}
	err = w.Append(writable.Value{}, writable.Value{Class: writable.Bytes})
	if !strings.Contains(fmt.Sprint(err), "with a bytes value") || w.Close() == nil {
		t.Errorf("a value of another class: %v", err)
	}
}

func TestWriterReportsAFailedWrite(t *testing.T) {
	for _, l := range basicLayouts {
		read, out := io.Pipe()
		read.Close()
		w, err := NewWriter(out, l.text(0))
		if err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(w.Append(writable.Value{}, writable.Value{}), w.Close()); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s: %v", l, err)
		}
	}
}
