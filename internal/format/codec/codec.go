// Package codec recognises, reads and writes compressed files. A reader ends
// with io.EOF only where its format allows a file to end; anything else is an
// error that names the codec and the compressed offset.
package codec

import (
	"cmp"
	"math"
	"path/filepath"
	"slices"
	"strings"
)

const (
	kib = 1 << 10
	mib = 1 << 20

	hadoopPackage    = "org.apache.hadoop.io.compress."
	longestSignature = 10 // bzip2's
)

// UTF16 names the one codec that is an encoding of text.
const UTF16 = "utf-16"

// A Codec is one row of the table of codecs.
type Codec struct {
	Name   string
	Suffix string // written on parts; empty if the codec cannot be written

	signatures []string // a file starts with one of these; none if it goes by suffix
	// recognizes tells a codec without a signature from other data, where that can be done.
	recognizes func(c *Codec, head []byte) bool
	// otherSuffixes count only for a file that is not text, and never for Hadoop.
	otherSuffixes []string
	hadoopClasses []string // the first is the one written
	splittable    bool
	skipsFrames   bool // skippable frames may stand between members
	zeroPadded    bool // zero bytes may follow the last member, as from a tape or a block device
	// takesDictionary is set if a file can need a dictionary that its header does not mention.
	takesDictionary bool

	newDecoder func() decoder
	readMemory func(head []byte) int64 // the decoder's share, the source's buffer aside

	newEncoder  func() encoder
	writeMemory int64
	sectionSize int
	levels      levels
}

var codecs = []*Codec{
	{
		Name: "gzip", Suffix: ".gz", signatures: []string{"\x1f\x8b\x08"}, hadoopClasses: []string{"GzipCodec"}, zeroPadded: true,
		newDecoder: newGzipDecoder, readMemory: fixedMemory(inflateMemory),
		newEncoder: gzipEncoder(defaultDeflateLevel), writeMemory: 2 * mib, levels: encoderLevels(1, 9, gzipEncoder),
	},
	{
		Name: "bzip2", Suffix: ".bz2", signatures: bzip2Signatures(), hadoopClasses: []string{"BZip2Codec"}, splittable: true, zeroPadded: true,
		newDecoder: newBzip2Decoder, readMemory: fixedMemory(bzip2Memory),
		newEncoder: bzip2Encoder(bzip2WriteLevel), writeMemory: 8 * mib, sectionSize: bzip2OneBlock(bzip2WriteLevel), levels: levels{1, 9, setBzip2Level},
	},
	{
		Name: "zstd", Suffix: ".zst", signatures: []string{zstdMagic}, skipsFrames: true, hadoopClasses: []string{"ZStandardCodec"}, takesDictionary: true,
		newDecoder: newZstdDecoder, readMemory: zstdMemory,
		newEncoder: zstdEncoder(defaultZstdLevel, 1*mib), writeMemory: 6 * mib, levels: levels{1, 22, setZstdLevel},
	},
	{
		Name: "xz", Suffix: ".xz", signatures: []string{xzMagic},
		newDecoder: newXZDecoder, readMemory: xzMemory,
		newEncoder: xzEncoder(512 * kib), writeMemory: 8 * mib, levels: levels{0, 9, setXZLevel},
	},
	{
		Name: "lz4", Suffix: ".lz4", signatures: []string{lz4Magic, lz4LegacyMagic}, skipsFrames: true, takesDictionary: true,
		newDecoder: newLZ4Decoder, readMemory: lz4Memory,
		newEncoder: lz4Encoder(1), writeMemory: 1 * mib, levels: lz4Levels(lz4Encoder),
	},
	{
		Name: "deflate", Suffix: ".deflate", hadoopClasses: []string{"DefaultCodec", "DeflateCodec"},
		recognizes: startsAsZlib, otherSuffixes: []string{".zz", ".zlib"},
		newDecoder: newZlibDecoder, readMemory: fixedMemory(inflateMemory),
		newEncoder: zlibEncoder(defaultDeflateLevel), writeMemory: 2 * mib, levels: encoderLevels(1, 9, zlibEncoder),
	},
	{
		Name: "snappy", Suffix: ".snappy", hadoopClasses: []string{"SnappyCodec"},
		newDecoder: newHadoopSnappyDecoder, readMemory: fixedMemory(hadoopBlockMemory),
		newEncoder: newHadoopSnappyEncoder, writeMemory: 1 * mib,
	},
	{
		Name: "hadoop-lz4", Suffix: ".lz4", hadoopClasses: []string{"Lz4Codec"},
		newDecoder: newHadoopLZ4Decoder, readMemory: fixedMemory(hadoopBlockMemory),
		newEncoder: hadoopLZ4Encoder(1), writeMemory: 1 * mib, levels: lz4Levels(hadoopLZ4Encoder),
	},
	{
		Name: "lzma", recognizes: startsAsLZMA, otherSuffixes: []string{".lzma"},
		newDecoder: newLZMADecoder, readMemory: lzmaMemory,
	},
	{
		Name: UTF16, signatures: []string{utf16LittleMark, utf16BigMark},
		newDecoder: newUTF16Decoder, readMemory: fixedMemory(64 * kib),
	},
}

func fixedMemory(n int64) func([]byte) int64 {
	return func([]byte) int64 { return n }
}

// find returns the first codec that matches, or nil.
func find(match func(*Codec) bool) *Codec {
	if i := slices.IndexFunc(codecs, match); i >= 0 {
		return codecs[i]
	}
	return nil
}

// Named returns the codec of that name. The name "none" gives (nil, true).
func Named(name string) (*Codec, bool) {
	c := find(func(c *Codec) bool { return c.Name == name })
	return c, c != nil || name == "none"
}

// Names lists the codecs that can be read, without "none".
func Names() []string { return namesOf(func(*Codec) bool { return true }) }

// WritableNames lists the codecs that can be written, without "none".
func WritableNames() []string { return namesOf(func(c *Codec) bool { return c.newEncoder != nil }) }

func namesOf(match func(*Codec) bool) (names []string) {
	for _, c := range codecs {
		if match(c) {
			names = append(names, c.Name)
		}
	}
	return names
}

// ForHadoopClass returns the codec for a fully qualified Hadoop class name.
func ForHadoopClass(class string) (*Codec, bool) {
	short, qualified := strings.CutPrefix(class, hadoopPackage)
	c := find(func(c *Codec) bool { return qualified && slices.Contains(c.hadoopClasses, short) })
	return c, c != nil
}

// HadoopClass returns the codec's fully qualified class name, or "" if Hadoop has none.
func (c *Codec) HadoopClass() string {
	if len(c.hadoopClasses) == 0 {
		return ""
	}
	return hadoopPackage + c.hadoopClasses[0]
}

// HadoopBySuffix picks a codec as Hadoop does, by suffix alone, in any case. Nil means plain.
func HadoopBySuffix(path string) *Codec {
	return find(func(c *Codec) bool { return len(c.hadoopClasses) > 0 && c.suffixOf(path) })
}

// IsSuffix reports whether a suffix such as ".gz" is a codec's.
func IsSuffix(suffix string) bool {
	return find(func(c *Codec) bool { return c.suffixOf(suffix) || c.otherSuffixOf(suffix) }) != nil
}

func (c *Codec) otherSuffixOf(path string) bool {
	return slices.Contains(c.otherSuffixes, strings.ToLower(filepath.Ext(path)))
}

func (c *Codec) suffixOf(path string) bool {
	return c.Suffix != "" && strings.EqualFold(filepath.Ext(path), c.Suffix)
}

// HasSignature reports whether the codec's files start with fixed bytes.
func (c *Codec) HasSignature() bool { return c.signatures != nil }

// Splittable reports whether OpenBzip2Split can read parts of such a file.
func (c *Codec) Splittable() bool { return c.splittable }

// ReadMemory returns the bytes needed to decode a file that starts with head.
// A later part of the file may need more, which its reader reports as a *MemoryError.
func (c *Codec) ReadMemory(head []byte) int64 { return sourceBuffer + c.readMemory(head) }

// SectionSize returns the most plain bytes that one stream in a SequenceFile should hold.
// Hadoop 3.2 crashes where a bzip2 block ends inside a key or value.
func (c *Codec) SectionSize() int { return cmp.Or(c.sectionSize, math.MaxInt) }

// WriteMemory returns the bytes that a writer holds.
func (c *Codec) WriteMemory() int64 { return c.writeMemory }
