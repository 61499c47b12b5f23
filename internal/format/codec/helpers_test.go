package codec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"
)

const plenty = 256 * mib

func TestMain(m *testing.M) {
	// The fuzzing engine keeps goroutines of its own.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("os/signal.NotifyContext.func1"))
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func named(name string) *Codec {
	c, _ := Named(name)
	return c
}

func eachWritable(t *testing.T, test func(*testing.T, *Codec)) {
	for _, name := range WritableNames() {
		t.Run(name, func(t *testing.T) { test(t, named(name)) })
	}
}

// text returns size bytes of lines that differ with the seed.
func text(seed uint64, size int) []byte {
	random := rand.New(rand.NewPCG(seed, 0))
	var b []byte
	for len(b) < size {
		b = fmt.Appendf(b, "key%d\t%d\n", random.IntN(500), random.IntN(100000))
	}
	return b[:size]
}

func noise(size int) []byte {
	b := make([]byte, size)
	must(rand.NewChaCha8([32]byte{}).Read(b))
	return b
}

func encode(c *Codec, plain []byte) []byte {
	var out bytes.Buffer
	w := must(c.NewWriter(&out))
	must(w.Write(plain))
	must(0, w.Close())
	return out.Bytes()
}

func decodeFrom(c *Codec, r io.Reader, memory int64) ([]byte, error) {
	z := c.NewReader(r, memory)
	defer z.Close()
	return io.ReadAll(z)
}

func decode(c *Codec, packed []byte) ([]byte, error) {
	return decodeFrom(c, bytes.NewReader(packed), plenty)
}

func wantPlain(t *testing.T, c *Codec, packed, want []byte) {
	t.Helper()
	got, err := decode(c, packed)
	if err != nil || !bytes.Equal(got, want) {
		t.Fatalf("got %d bytes and error %v; want the %d plain bytes", len(got), err, len(want))
	}
}

func wantFailure(t *testing.T, c *Codec, what string, err error) {
	t.Helper()
	if err == nil || errors.Is(err, io.EOF) || !strings.Contains(err.Error(), c.Name+" data") || !strings.Contains(err.Error(), " byte ") {
		t.Fatalf("%s: got %v; want an error with the codec and an offset", what, err)
	}
}

func flipped(b []byte, bit int) []byte {
	b = bytes.Clone(b)
	b[bit/8] ^= 0x80 >> (bit % 8)
	return b
}

// tool runs a command as a filter, and skips the test if it is not installed.
func tool(t *testing.T, command string, input []byte) []byte {
	t.Helper()
	words := strings.Fields(command)
	if _, err := exec.LookPath(words[0]); err != nil {
		t.Skip(err)
	}
	cmd := exec.Command(words[0], words[1:]...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v: %s", command, err, &stderr)
	}
	return out
}

func testdata(name string) []byte { return must(os.ReadFile(filepath.Join("testdata", name))) }
