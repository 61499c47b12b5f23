package record

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/format/writable"
	"github.com/mrstream/mrstream/internal/memory"
)

// An outcome is all that a splitter made of a stream.
type outcome struct {
	out              string
	records, skipped int64
	failed           bool
}

// split writes a stream in pieces of up to most bytes, whose memory it then spoils.
func split(t *testing.T, rng *rand.Rand, wire Wire, limits Limits, copier bool, stream []byte, most int) (outcome, error) {
	t.Helper()
	gate := memory.NewGate()
	room := memory.NewRoom(context.Background(), gate, 16)
	var out bytes.Buffer
	var seen int64
	s := NewSplitter(wire, limits, room, func(block []byte) error {
		out.Write(block)
		return wire.Each(block, func(_, _ writable.Value) error { seen++; return nil })
	})
	if copier {
		s = NewLineCopier(limits, room, &out)
	}
	var err error
	for len(stream) > 0 && err == nil {
		piece := bytes.Clone(stream[:min(rng.IntN(most+1), len(stream))])
		_, err = s.Write(piece)
		stream = stream[len(piece):]
		clear(piece)
	}
	if err == nil {
		err = s.Finish()
	}
	if s.Free(); len(gate) > 0 {
		t.Fatal("the gate is still held")
	}
	if _, fault := errors.AsType[Fault](err); fault {
		return outcome{failed: true}, err
	}
	if err != nil || !copier && seen != s.Records {
		t.Fatalf("%d records in the blocks, %d counted: %v", seen, s.Records, err)
	}
	return outcome{out.String(), s.Records, s.Skipped, false}, nil
}

// model cuts a whole stream in the plainest way.
func model(wire Wire, limits Limits, stream []byte) (o outcome) {
	if wire.Framing == Pairs {
		stream = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(stream)))
	}
	if wire.IsText() && len(stream) > 0 && !bytes.HasSuffix(stream, []byte("\n")) {
		stream = append(slices.Clip(stream), '\n')
	}
	for len(stream) > 0 {
		end, size := modelRecord(wire, stream)
		switch {
		case end < 0, size > limits.Max && !limits.Skip:
			return outcome{failed: true}
		case size > limits.Max:
			o.skipped++
		default:
			o.out, o.records = o.out+string(stream[:end]), o.records+1
		}
		stream = stream[end:]
	}
	return o
}

func modelRecord(wire Wire, stream []byte) (end, size int) {
	if wire.IsText() {
		size = bytes.IndexByte(stream, '\n')
		return size + 1, size
	}
	for range 2 {
		n, err := writable.TypedLen(stream[end:])
		if size += n; wire.Framing == RawBytes {
			if size, err = size-n, nil; len(stream)-end < 4 {
				return -1, 0
			}
			n = 4 + int(binary.BigEndian.Uint32(stream[end:]))
			size += n - 4
		}
		if end += n; err != nil || end > len(stream) {
			return -1, 0
		}
	}
	return end, size
}

func checkAnyCutting(t *testing.T, rng *rand.Rand, framing Framing, limits Limits, stream []byte) outcome {
	t.Helper()
	wire := Wire{Framing: framing, Separator: "\t"}
	want := model(wire, limits, stream)
	for i, most := range []int{1, 3, 7, 40, 10_000, 10_000} {
		if got, err := split(t, rng, wire, limits, framing == Lines && i%2 == 0, stream, most); got != want {
			t.Fatalf("framing %d, %+v, pieces of %d, stream %q:\n got %+v (%v)\nwant %+v", framing, limits, most, stream, got, err, want)
		}
	}
	return want
}

func randomText(rng *rand.Rand, n int) []byte {
	text := make([]byte, n)
	for i := range text {
		text[i] = "aaaaabn\\\t\r\n\n\x00\xff"[rng.IntN(14)]
	}
	return text
}

func appendRandomObject(rng *rand.Rand, dst []byte, depth int) []byte {
	code := byte(rng.IntN(max(11-depth, 8)))
	count := rng.IntN(4)
	switch code {
	case 0, 7:
		return append(binary.BigEndian.AppendUint32(append(dst, code), uint32(3*count)), randomText(rng, 3*count)...)
	case 8, 10:
		dst, count = binary.BigEndian.AppendUint32(append(dst, code), uint32(count)), count*int(code-6)/2
	case 9:
		dst = append(dst, code)
	default:
		return append(append(dst, code), randomText(rng, []int{1: 1, 1, 4, 8, 4, 8}[code])...)
	}
	for range count {
		dst = appendRandomObject(rng, dst, depth+1)
	}
	if code == 9 {
		dst = append(dst, writable.EndOfList)
	}
	return dst
}

var scriptFramings = []Framing{Lines, Pairs, RawBytes, TypedBytes}

func TestAnyCuttingGivesTheSameRecords(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, framing := range scriptFramings {
		var failures, skips, records int64
		for range 1500 {
			var stream []byte
			for range 2 * rng.IntN(6) {
				text := randomText(rng, rng.IntN(20))
				switch framing {
				case RawBytes:
					stream = append(binary.BigEndian.AppendUint32(stream, uint32(len(text))), text...)
				case TypedBytes:
					stream = appendRandomObject(rng, stream, 0)
				default:
					stream = append(stream, text...)
				}
			}
			if len(stream) > 0 && rng.IntN(5) == 0 {
				stream[rng.IntN(len(stream))] = byte(rng.IntN(256))
				stream = stream[:len(stream)-rng.IntN(2)]
			}
			o := checkAnyCutting(t, rng, framing, Limits{Max: 1 + rng.IntN(60), Skip: rng.IntN(2) == 0}, stream)
			if skips, records = skips+o.skipped, records+o.records; o.failed {
				failures++
			}
		}
		if min(failures, skips, records) < 100 {
			t.Errorf("framing %d: only %d failures, %d skips and %d records were tried", framing, failures, skips, records)
		}
	}
}

func FuzzSplitter(f *testing.F) {
	f.Add([]byte("a\tb\r\nlong line\rc"), uint8(1), uint8(4), true)
	f.Add([]byte("\x00\x00\x00\x01k\x00\x00\x00\x00"), uint8(2), uint8(4), false)
	f.Add([]byte("\x09\x01a\x08\x00\x00\x00\x01\x02\x01\xff\x0a\x00\x00\x00\x00"), uint8(3), uint8(9), true)
	f.Fuzz(func(t *testing.T, stream []byte, framing, limit uint8, skip bool) {
		checkAnyCutting(t, rand.New(rand.NewPCG(1, 1)), scriptFramings[framing%4], Limits{Max: 1 + int(limit), Skip: skip}, stream)
	})
}

func TestBadFramesFailBeforeTheStreamEnds(t *testing.T) {
	for _, c := range []struct {
		framing      Framing
		stream, want string
	}{
		{RawBytes, "text", "longer than 1.0 MiB"},
		{RawBytes, "\x00\x00\x00\x00\xff\xff\xff\xff", "record 1 is malformed: negative length -1"},
		{TypedBytes, "\x01a\x01b!", "record 2 is malformed: unknown typed-bytes code 33"},
		{TypedBytes, "\x08\x7f\xff\xff\xff", "longer than 1.0 MiB"},
		{TypedBytes, strings.Repeat("\x09", 1001), "nested more than 1000 deep"},
	} {
		room := memory.NewRoom(context.Background(), memory.NewGate(), 1<<20)
		s := NewSplitter(Wire{Framing: c.framing}, Limits{Max: 1 << 20}, room, func([]byte) error { return nil })
		if _, err := s.Write([]byte(c.stream)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.20q: %v, want %s", c.stream, err, c.want)
		}
		s.Free()
	}
}

func TestLineEndsUnderAnyCutting(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for range 2000 {
		text := randomText(rng, rng.IntN(30))
		var out bytes.Buffer
		ends := LineEnds{Out: &out}
		for piece := range slices.Chunk(text, 1+rng.IntN(5)) {
			if _, err := ends.Write(piece); err != nil {
				t.Fatal(err)
			}
		}
		if err := ends.Finish(); err != nil || out.String() != strings.ReplaceAll(string(text), "\r\n", "\n") {
			t.Fatalf("%q became %q, %v", text, &out, err)
		}
	}
}

func TestFirstField(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	for range 20_000 {
		block := append(randomText(rng, rng.IntN(40)), '\n')
		separator := []byte([]string{"\t", "\x00", "\xff", "ab", "#"}[rng.IntN(5)])
		line, _, _ := bytes.Cut(block, []byte("\n"))
		field, _, _ := bytes.Cut(line, separator)
		if fieldEnd, lineEnd := FirstField(block, separator); fieldEnd != len(field) || lineEnd != len(line) {
			t.Fatalf("%q by %q: %d, %d", block, separator, fieldEnd, lineEnd)
		}
	}
}

func TestLastLF(t *testing.T) {
	for _, at := range []int{-1, 0, 1, 2047, 2048, 4095, 4096, 5951, 5952, 7999} {
		line := bytes.Repeat([]byte("x"), 8000)
		if at >= 0 {
			line[at/2], line[at] = '\n', '\n'
		}
		if got := LastLF(line); got != at {
			t.Errorf("got %d, want %d", got, at)
		}
	}
}
