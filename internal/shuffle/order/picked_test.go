package order

import (
	"bytes"
	"runtime"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/shuffle/fields"
)

func pickString(t *testing.T, spelling string) *fields.Value {
	t.Helper()
	picker, err := fields.NewPicker(fields.Spec{Syntax: fields.JSON, Refs: []fields.Ref{{Path: ".s"}}}, fields.Header{})
	if err == nil {
		err = picker.Load([]byte(`{"s":"` + spelling + `"}`))
	}
	if err != nil {
		t.Fatal(err)
	}
	return &picker.Values[0]
}

func TestEscapedStringsSortByTheirText(t *testing.T) {
	for spelling, text := range map[string]string{`a\nb`: "a\nb", `a\u0000b`: "a\x00b", `\u0001`: "\x01"} {
		want := AppendBytes([]byte{tagOf(fields.String)}, []byte(text))
		if got := AppendValue(nil, pickString(t, spelling)); !bytes.Equal(got, want) {
			t.Errorf("%s gives %q, want %q", spelling, got, want)
		}
	}
}

// The memory budget allows for a long record and its key, and for no third copy.
func TestALongEscapedKeyIsNotCopied(t *testing.T) {
	const size = 4 << 20
	value, room := pickString(t, strings.Repeat(`ab\n`, size/4)), make([]byte, 0, size)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	key := AppendValue(room, value)
	runtime.ReadMemStats(&after)
	if taken := after.TotalAlloc - before.TotalAlloc; taken > size/4 || len(key) != size/4*3+2 {
		t.Errorf("a key of %d bytes took %d more", len(key), taken)
	}
}
