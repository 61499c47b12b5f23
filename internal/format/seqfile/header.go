// Package seqfile reads and writes Hadoop's SequenceFiles, version 6: plain,
// record-compressed and block-compressed.
//
// Errors give a byte offset and leave the file's name to the caller. Only the
// clean end of a split satisfies errors.Is(err, io.EOF).
package seqfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/writable"
)

// MinSplitSize is the distance between sync points in a file that is not
// block-compressed. Smaller splits are read correctly, but many are empty.
const MinSplitSize = 102400

const (
	magic     = "SEQ"
	version   = 6
	signature = magic + string(rune(version))

	// A sync point is syncEscape, in the place of a record's length, and the file's marker.
	syncEscape = "\xff\xff\xff\xff"
	markerSize = 16
	syncSize   = len(syncEscape) + markerSize

	maxClassName = math.MaxUint16 // the JVM's limit

	// Hive's RCFile used to share this header, though not the layout after it.
	rcFileKeyClass = "org.apache.hadoop.hive.ql.io.RCFile$KeyBuffer"
)

type syncPoint [syncSize]byte

// Header is what a file says about its records.
type Header struct {
	KeyClass, ValueClass string       // Java names
	Codec                *codec.Codec // nil if the file is not compressed
	Block                bool         // compressed by block, not by record
	Size                 int64        // the offset at which the header ends

	sync syncPoint
}

// Append appends the header without its metadata.
func (h Header) Append(dst []byte) []byte {
	dst = appendHeader(dst, WriterOptions{KeyClass: h.KeyClass, ValueClass: h.ValueClass, Codec: h.Codec, Block: h.Block})
	return append(dst, h.sync[len(syncEscape):]...)
}

// ReadMemory returns what a Reader usually holds, beside long records.
func (h Header) ReadMemory() int64 {
	if h.Codec == nil {
		return 0
	}
	return Buffers + h.Codec.ReadMemory(nil)
}

// Recognize reports whether a file that starts with head is meant to be a
// SequenceFile, even a cut one or one of a version that ReadHeader refuses.
func Recognize(head []byte) bool {
	rest, ok := bytes.CutPrefix(head, []byte(magic))
	if !ok || len(rest) == 0 || rest[0] == 0 || rest[0] >= '\t' {
		return false
	}
	// Bytes 1 to 3 also separate fields in Hive's text. As versions, they are
	// followed by the high byte of a class name's length.
	return rest[0] > 3 || len(rest) == 1 || rest[1] == 0
}

// ReadHeader reads a file's header, and no byte beyond it.
func ReadHeader(r io.Reader) (Header, error) {
	p := headerParser{src: source{r: r}}
	var head [len(signature) + 1]byte
	n, _ := io.ReadFull(&p.src, head[:len(signature)])
	if n > len(magic) && head[len(magic)] != version {
		more, _ := io.ReadFull(&p.src, head[n:])
		n += more
	}
	switch {
	case p.src.failure() != nil:
		return Header{}, p.src.failure()
	case !Recognize(head[:n]):
		return Header{}, errors.New("not a SequenceFile: it does not start with SEQ and a version byte")
	case head[len(magic)] != version:
		return Header{}, fmt.Errorf("only version %d of SequenceFile can be read, and this is version %d", version, head[len(magic)])
	}

	h := Header{KeyClass: p.className(), ValueClass: p.className()}
	if h.KeyClass == rcFileKeyClass {
		return Header{}, errors.New("not a SequenceFile: it is a Hive RCFile")
	}
	compressed := p.flag()
	if h.Block = p.flag(); h.Block && !compressed {
		p.damaged("it is marked as in blocks, but not as compressed")
	}
	var codecClass string
	if compressed {
		codecClass = p.className()
	}
	p.skipMetadata()
	p.read(h.sync[copy(h.sync[:], syncEscape):])
	if p.err != nil {
		return Header{}, p.err
	}
	h.Size = p.src.pos
	if compressed {
		var known bool
		if h.Codec, known = codec.ForHadoopClass(codecClass); !known {
			return Header{}, fmt.Errorf("the SequenceFile is compressed with %.200q, which cannot be read", codecClass)
		}
	}
	return h, nil
}

// A headerParser keeps its first error, after which it reads nothing.
type headerParser struct {
	src source
	err error
	buf [512]byte
}

func (p *headerParser) damaged(reason string) {
	if p.err == nil {
		p.err = fmt.Errorf("the SequenceFile header is damaged before byte %d: %s", p.src.pos, reason)
	}
}

func (p *headerParser) read(b []byte) []byte {
	if p.err != nil {
		return b
	}
	if _, err := io.ReadFull(&p.src, b); err != nil {
		if p.err = p.src.failure(); p.err == nil {
			p.err = fmt.Errorf("the SequenceFile is cut short at byte %d, in its header", p.src.pos)
		}
	}
	return b
}

func (p *headerParser) flag() bool {
	b := p.read(p.buf[:1])[0]
	if b > 1 {
		p.damaged("a flag is neither 0 nor 1")
	}
	return b == 1
}

func (p *headerParser) length(lowest, highest int64) int {
	for i := 1; p.err == nil; i++ {
		p.read(p.buf[i-1 : i])
		if n, size := writable.ReadVLong(p.buf[:i]); size > 0 && p.err == nil {
			if lowest <= n && n <= highest {
				return int(n)
			}
			p.damaged(fmt.Sprintf("a name has the length %d", n))
		}
	}
	return 0
}

func (p *headerParser) className() string {
	name := p.read(make([]byte, p.length(1, maxClassName)))
	if !isClassName(string(name)) {
		p.damaged(fmt.Sprintf("%.200q is not a class name", name))
	}
	return string(name)
}

func (p *headerParser) skipMetadata() {
	pairs := int64(readInt32(p.read(p.buf[:4])))
	if pairs < 0 {
		p.damaged("its metadata has a negative count")
	}
	for texts := 2 * pairs; texts > 0 && p.err == nil; texts-- {
		for left := p.length(0, math.MaxInt32); left > 0 && p.err == nil; left -= len(p.buf) {
			p.read(p.buf[:min(left, len(p.buf))])
		}
	}
}

func isClassName(name string) bool {
	foreign := func(r rune) bool { return r == utf8.RuneError || r == ' ' || !unicode.IsPrint(r) }
	return name != "" && len(name) <= maxClassName && !strings.ContainsFunc(name, foreign)
}

// appendHeader appends all of the header but the marker that ends it.
func appendHeader(dst []byte, o WriterOptions) []byte {
	appendName := func(name string) { dst = writable.Value{Content: []byte(name)}.AppendStored(dst) }
	dst = append(dst, signature...)
	appendName(o.KeyClass)
	appendName(o.ValueClass)
	switch {
	case o.Codec == nil:
		dst = append(dst, 0, 0)
	case o.Block:
		dst = append(dst, 1, 1)
	default:
		dst = append(dst, 1, 0)
	}
	if o.Codec != nil {
		appendName(o.Codec.HadoopClass())
	}
	const metadataPairs = 0
	return appendInt32(dst, metadataPairs)
}

func readInt32(b []byte) int { return int(int32(binary.BigEndian.Uint32(b))) }

func appendInt32(dst []byte, n int) []byte { return binary.BigEndian.AppendUint32(dst, uint32(n)) }
