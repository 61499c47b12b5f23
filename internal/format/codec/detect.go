package codec

import (
	"bytes"
	"slices"
	"strings"
)

// HeadSize is how much of a file's start Detect, Unreadable and ReadMemory
// want. A shorter head is taken to be the whole file.
const HeadSize = 4096

// Detect picks the codec for a file: by its signature whatever its name, and
// by suffix or by a closer look for the codecs that have no signature. Nil means plain.
func Detect(path string, head []byte) *Codec {
	if Unreadable(head) != "" {
		return nil
	}
	body, skipped := afterSkippableFrames(head)
	if c := find(func(c *Codec) bool { return c.starts(body) }); c != nil {
		return c
	}
	if skipped {
		// What follows the frames is out of sight, and only these two codecs have them.
		if lz4, _ := Named("lz4"); lz4.suffixOf(path) {
			return lz4
		}
		zstd, _ := Named("zstd")
		return zstd
	}
	if c := find(func(c *Codec) bool { return c.signatures == nil && c.suffixOf(path) }); c != nil {
		return c
	}
	if c := find(func(c *Codec) bool { return c.suffixOf(path) && c.startsDamaged(head) }); c != nil || !isBinary(head) {
		return c
	}
	return find(func(c *Codec) bool { return c.otherSuffixOf(path) || c.recognizes != nil && c.recognizes(c, head) })
}

// isBinary looks for the control characters that text in no encoding has, but any compressed data does.
func isBinary(head []byte) bool {
	const inText = "\t\n\v\f\r\x1b"
	return slices.ContainsFunc(head, func(b byte) bool { return b < ' ' && strings.IndexByte(inText, b) < 0 })
}

func (c *Codec) starts(head []byte) bool {
	return slices.ContainsFunc(c.signatures, func(s string) bool { return hasPrefix(head, s) })
}

// startsDamaged tells a file of this codec that is cut or damaged within its
// signature from text that merely has the codec's suffix.
func (c *Codec) startsDamaged(head []byte) bool {
	return bytes.IndexByte(head, 0) >= 0 || slices.ContainsFunc(c.signatures, func(s string) bool {
		if len(head) < len(s) {
			return strings.HasPrefix(s, string(head))
		}
		wrong := 0
		for i := range len(s) {
			if head[i] != s[i] {
				wrong++
			}
		}
		return wrong <= 1
	})
}

var foreignSignatures = []struct {
	kind      string
	at        int
	signature string
}{
	{"zip", 0, "PK\x03\x04"},
	{"zip", 0, "PK\x05\x06"},
	{"zip", 0, "PK\x07\x08"},
	{"Avro", 0, "Obj\x01"},
	{"7z", 0, "7z\xbc\xaf\x27\x1c"},
	{"RAR", 0, "Rar!\x1a\x07"},
	{"tar", 257, "ustar\x00"},
	{"tar", 257, "ustar  \x00"},
	{"SQLite", 0, "SQLite format 3\x00"},
	{"PDF", 0, "%PDF-1."},
	{"PDF", 0, "%PDF-2."},
	{"UTF-32", 0, "\xff\xfe\x00\x00"},
	{"UTF-32", 0, "\x00\x00\xfe\xff"},
	{"lzo", 0, "\x89LZO\x00\r\n\x1a\n"},
	{"lzip", 0, "LZIP\x01"},
	{"lrzip", 0, "LRZI\x00"},
	{"bzip3", 0, "BZ3v1\x00"},
	{"compress (.Z)", 0, "\x1f\x9d"},
	{"Snappy stream-format", 0, snappyStreamMagic},
	{"snappy-java", 0, "\x82SNAPPY\x00"},
	{"Arrow", 0, "ARROW1\x00\x00"},
	{"HDF5", 0, "\x89HDF\r\n\x1a\n"},
	{"old Microsoft Office", 0, "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"},
}

// Unreadable names the kind of a file that is neither text nor in a codec of
// ours, such as "Avro" or "zip". It returns "" for any other file.
func Unreadable(head []byte) (kind string) {
	for _, f := range foreignSignatures {
		if len(head) < f.at || !hasPrefix(head[f.at:], f.signature) {
			continue
		}
		// Hive separates fields with \x01, so Avro's magic alone could be a row of text.
		if f.kind != "Avro" || bytes.Contains(head, []byte("avro.")) {
			return f.kind
		}
	}
	// ORC's magic is three letters. A stripe's first bytes hold a NUL; an empty file has its footer there.
	if hasPrefix(head, "ORC") && (bytes.IndexByte(head[:min(len(head), 32)], 0) >= 0 || hasPrefix(head, "ORC\x08\x03")) {
		return "ORC"
	}
	return ""
}

func hasPrefix(b []byte, prefix string) bool {
	return len(b) >= len(prefix) && string(b[:len(prefix)]) == prefix
}
