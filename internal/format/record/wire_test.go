package record

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/mrstream/mrstream/internal/format/writable"
)

func value(class writable.Class, content string) writable.Value {
	return writable.Value{Class: class, Content: []byte(content)}
}

func TestAppend(t *testing.T) {
	text, raw, null := value(writable.Text, "a\n\\"), value(writable.Bytes, "\nb"), value(writable.Null, "")
	for _, c := range []struct {
		wire       Wire
		key, value writable.Value
		want       string
	}{
		{Wire{Framing: Lines}, text, raw, `a\n\\|0a 62` + "\n"},
		{Wire{Framing: Lines}, null, value(writable.Typed, "\x07\x00\x00\x00\x01\n"), `(null)|\n` + "\n"},
		{Wire{Framing: Pairs}, text, raw, "a\n\\|\nb\n"},
		{Wire{Framing: Keys}, raw, text, "\nb\n"},
		{Wire{Framing: Values}, text, raw, "\nb\n"},
		{Wire{Framing: Printed}, text, raw, "a\n\\|0a 62\n"},
		{Wire{Framing: Printed}, null, null, ""},
		{Wire{Framing: Printed, Escape: true}, null, text, `a\n\\` + "\n"},
		{Wire{Framing: RawBytes}, text, raw, "\x00\x00\x00\x04\x03a\n\\\x00\x00\x00\x02\nb"},
		{Wire{Framing: TypedBytes}, text, raw, "\x07\x00\x00\x00\x03a\n\\\x00\x00\x00\x00\x02\nb"},
	} {
		c.wire.Separator = "|"
		if got := c.wire.Append(nil, c.key, c.value); string(got) != c.want {
			t.Errorf("%+v: %q, want %q", c.wire, got, c.want)
		}
	}
}

func TestLongPairsAreWrittenInPieces(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	long := randomText(rng, 1<<20)
	list := append(binary.BigEndian.AppendUint32([]byte{9, 7}, uint32(len(long))), long...)
	for range 20_000 {
		list = appendRandomObject(rng, list, 1)
	}
	values := []writable.Value{
		{Class: writable.Text, Content: long}, {Class: writable.Bytes, Content: long}, {Class: writable.Opaque, Content: long},
		{Class: writable.Typed, Content: append(list, writable.EndOfList)},
		value(writable.Null, ""), value(writable.Int, "\x00\x00\x00\x07"),
	}
	for framing := range Classed + 1 {
		wire := Wire{Framing: framing, Separator: "::"}
		for i, key := range values {
			other := values[(i+1+int(framing))%len(values)]
			var got bytes.Buffer
			w := NewWriter(WriterFunc(func(p []byte) error {
				if got.Write(p); len(p) > 4*flushSize {
					t.Errorf("framing %d: a piece of %d bytes", framing, len(p))
				}
				return nil
			}), wire)
			if w.Pair(0, key, other) != nil || w.Flush() != nil || !bytes.Equal(got.Bytes(), wire.Append(nil, key, other)) {
				t.Errorf("framing %d: a long pair of %s and %s differs from a short one", framing, key.Class, other.Class)
			}
		}
	}
}

func TestUnescapeUndoesEscapes(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	for range 5000 {
		text := randomText(rng, rng.IntN(12))
		if got := AppendUnescaped(nil, appendEscaped(nil, text)); !bytes.Equal(got, text) {
			t.Fatalf("%q came back as %q", text, got)
		}
	}
	if got := AppendUnescaped(nil, []byte(`C:\tmp\`)); string(got) != `C:\tmp\` {
		t.Errorf("other backslashes: %q", got)
	}
}
