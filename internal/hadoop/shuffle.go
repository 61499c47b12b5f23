package hadoop

import (
	"math"
	"strings"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/format/writable"
	"github.com/mrstream/mrstream/internal/shuffle"
	"github.com/mrstream/mrstream/internal/shuffle/keyfield"
)

const (
	keyFieldPartitioner = libPackage + "KeyFieldBasedPartitioner"
	keyFieldComparator  = libPackage + "KeyFieldBasedComparator"
)

var partitioners = map[string]shuffle.Hash{
	libPackage + "HashPartitioner": shuffle.JavaHash,
	keyFieldPartitioner:            shuffle.KeyFieldHash,
}

// comparators says of each whether it goes by key fields.
var comparators = map[string]bool{
	keyFieldComparator: true,
	"org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator": true,
	ioPackage + "Text$Comparator":                                       false,
}

func (b *builder) shuffleSpec(partitions int, hash shuffle.Hash, key writable.Class, printed record.Wire) *shuffle.Spec {
	spec := &shuffle.Spec{Partitions: partitions, Hash: hash, KeyClass: key}
	if b.isSet(newPartitioner) {
		b.failf("%s is for Hadoop's new API, which streaming does not use; write -partitioner %s", newPartitioner, keyFieldPartitioner)
	}
	switch {
	case hash != shuffle.KeyFieldHash:
		for _, p := range []*property{partitionerOptions, partitionerFields} {
			if b.isSet(p) {
				b.warnf("%s has no effect, and whole keys are hashed; add -partitioner %s", p, keyFieldPartitioner)
			}
		}
	case b.isSet(partitionerFields):
		if n := b.integer(partitionerFields, math.MinInt32); n > 0 {
			leading := keyfield.Range{From: keyfield.Position{Field: 1, Byte: 1}, To: keyfield.Position{Field: n}}
			spec.HashFields = keyfield.Ranges{Separator: b.text(keySeparator), List: []keyfield.Range{leading}}
		}
		b.reviewRanges(partitionerFields, spec.HashFields, printed)
	default:
		spec.HashFields = b.keyRanges(partitionerOptions, printed)
	}

	if b.isSet(groupingClass) {
		choose(b, groupingClass.name, b.text(groupingClass), comparators) // A command sees no groups, so it has no effect.
	}
	if b.isSet(comparatorClass) && choose(b, comparatorClass.name, b.text(comparatorClass), comparators) {
		if spec.OrderFields = b.keyRanges(comparatorOptions, printed); key != writable.Text {
			b.failf("KeyFieldBasedComparator orders Text keys, but the mapper's are %s; use a mapper that prints text, such as -mapper cat", simpleName(key))
		}
	} else if b.isSet(comparatorOptions) {
		b.warnf("%s has no effect, and keys sort as bytes; add -D %s=%s", comparatorOptions, comparatorClass, keyFieldComparator)
	}
	return spec
}

func (b *builder) keyRanges(options *property, printed record.Wire) keyfield.Ranges {
	ranges, err := keyfield.Parse(b.text(options), b.text(keySeparator))
	if err != nil {
		b.failf("%s: %w", options, err)
	}
	if ignored := keyfield.Ignored(b.text(options)); len(ignored) > 0 {
		b.warnf("in %s, %q is ignored, as in Hadoop; only -k, -n, -r and -nr count", options, strings.Join(ignored, " "))
	}
	b.reviewRanges(options, ranges, printed)
	return ranges
}

// reviewRanges warns of ranges that cannot mean what they seem to, given how the mapper's lines are cut.
func (b *builder) reviewRanges(options *property, ranges keyfield.Ranges, printed record.Wire) {
	if printed.Framing != record.Pairs || len(ranges.List) == 0 {
		return
	}
	if ranges.Separator != printed.Separator {
		if printed.KeyFields > 1 && !b.isSet(keySeparator) {
			b.warnf("%s counts fields by tabs, not by %q; set %s too", options, printed.Separator, keySeparator)
		}
		return
	}
	for _, r := range ranges.List {
		if r.From.Field > printed.KeyFields {
			b.warnf("%s names field %d, but sees only the key, which ends at field %d; raise %s",
				options, r.From.Field, printed.KeyFields, mapStreams.keyFields)
			return
		}
	}
}
