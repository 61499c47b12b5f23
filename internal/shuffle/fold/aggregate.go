package fold

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/format/writable"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/text"
)

// The types of Hadoop's aggregate, in the order of typeNames.
const (
	longSumType = iota
	longMaxType
	longMinType
	doubleSumType
	stringMaxType
	stringMinType
	uniqueType
	histogramType
)

var typeNames = [...]string{
	"LongValueSum", "LongValueMax", "LongValueMin", "DoubleValueSum",
	"StringValueMax", "StringValueMin", "UniqValueCount", "ValueHistogram",
}

// typeOf returns the type of a key such as "LongValueSum:id", or -1.
func typeOf(key []byte) int {
	end := bytes.IndexByte(key, ':')
	return slices.IndexFunc(typeNames[:], func(name string) bool {
		return len(name) == end && strings.EqualFold(name, string(key[:end]))
	})
}

// SortValue returns the part of a HadoopAggregate value by which a group must be sorted, so
// that its distinct values need not be held. It is nil for types that take any order.
func SortValue(key, value []byte) []byte {
	switch typeOf(key) {
	case uniqueType:
		return value
	case histogramType:
		item, _, _ := cutCount(value)
		return item
	}
	return nil
}

// pairLayout is that of HadoopAggregate.
type pairLayout struct {
	folder       *Folder
	accumulators [len(typeNames)]accumulator
}

var classed = record.Wire{Framing: record.Classed}

func newPairLayout(f *Folder, maxUnique int) *pairLayout {
	return &pairLayout{f, [...]accumulator{
		longSumType:   &longSum{folder: f},
		longMaxType:   &extreme{folder: f, rank: rankLong, show: showLong, greatest: true},
		longMinType:   &extreme{folder: f, rank: rankLong, show: showLong},
		doubleSumType: &doubleSum{folder: f},
		stringMaxType: &extreme{folder: f, rank: rankUTF16, show: showString, greatest: true},
		stringMinType: &extreme{folder: f, rank: rankUTF16, show: showString},
		uniqueType:    &uniqueCount{folder: f, limit: int64(maxUnique)},
		histogramType: &histogram{folder: f},
	}}
}

func (p *pairLayout) cut(record []byte) (key, value []byte) {
	k, v, _ := classed.Next(record)
	return k.Content, v.Content
}

func (p *pairLayout) held(key, value []byte) int { return len(key) + len(value) }

func (p *pairLayout) begin(key []byte) (accumulator, error) {
	kind := typeOf(key)
	if kind < 0 {
		return nil, record.Faultf("aggregate needs keys such as LongValueSum:id, but got %s; the types are %s",
			text.Excerpt(key), strings.Join(typeNames[:], ", "))
	}
	return p.accumulators[kind], nil
}

func (p *pairLayout) putResult(result []byte) {
	f, key := p.folder, p.folder.key
	if !f.partial {
		key = key[bytes.IndexByte(key, ':')+1:]
	}
	for _, half := range [...][]byte{key, result} {
		f.pending = classed.AppendHead(f.pending, writable.Value{Content: half})
		f.put(half)
	}
}

func (p *pairLayout) reject(record []byte, complaint error) error {
	key, value := p.cut(record)
	return fields.Reject(slices.Concat(key, []byte("\t"), value), "aggregate's %s %v", typeNames[typeOf(key)], complaint)
}

var errNotLong = errors.New("needs a whole number of up to 64 bits")

func parseLong(value []byte) (int64, error) {
	n, err := strconv.ParseInt(string(value), 10, 64)
	if err != nil {
		return 0, errNotLong
	}
	return n, nil
}

// longSum wraps around, as Java's long does.
type longSum struct {
	folder *Folder
	total  int64
	digits [20]byte
}

func (s *longSum) add(_, value []byte, count int) error {
	n, err := parseLong(value)
	s.total += n * int64(count)
	return err
}

func (s *longSum) end() {
	s.folder.emit(strconv.AppendInt(s.digits[:0], s.total, 10))
	s.total = 0
}

func rankLong(dst, value []byte) ([]byte, error) {
	n, err := parseLong(value)
	return binary.BigEndian.AppendUint64(dst, uint64(n)^1<<63), err
}

func showLong(dst, value []byte) []byte {
	n, _ := parseLong(value) // It has been ranked.
	return strconv.AppendInt(dst, n, 10)
}

// rankUTF16 orders UTF-8 as Java orders strings: U+E000 to U+FFFF, whose lead bytes are
// EE and EF, come after the characters that take a surrogate pair.
func rankUTF16(dst, value []byte) ([]byte, error) {
	dst = slices.Grow(dst, len(value))
	for _, c := range value {
		if c >= 0xf0 {
			c -= 2
		} else if c >= 0xee {
			c += 0x10
		}
		dst = append(dst, c)
	}
	return dst, nil
}

func showString(dst, value []byte) []byte { return append(dst, value...) }
