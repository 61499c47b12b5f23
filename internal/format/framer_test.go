package format

import (
	"io"
	"slices"
	"testing"
)

// FuzzFramers requires that the size of reads changes neither records nor errors.
func FuzzFramers(f *testing.F) {
	framers := []func() framer{
		func() framer { return Options{}.newCSVFramer('\n', ",;", 0) },
		func() framer { return &xmlFramer{begin: literal("<a"), end: literal("a<a")} },
		func() framer { return &textFramer{terminator: newTerminator("aba")} },
		func() framer { return &textFramer{terminator: terminator{loneCR: true}} },
		func() framer { return &fixedFramer{length: 3} },
	}
	for which := range framers {
		f.Add([]byte("a,\"b\"\"\r\n\";<aba<a\r\"x\n\"y"), uint8(which), uint8(0))
	}
	reader := newReader(Options{})
	reader.Limits.Max, reader.Limits.Skip = 20, true
	f.Fuzz(func(t *testing.T, content []byte, which, size uint8) {
		parse := func(size int) (records []pair) {
			p := reader.newParser(Split{}, framers[int(which)%len(framers)](), func(offset int64, content []byte) error {
				records = append(records, at(int(offset), string(content)))
				return nil
			})
			stats, err := p.run(func(begin func(int64) io.Writer) error {
				w := begin(0)
				for piece := range slices.Chunk(content, size) {
					if _, err := w.Write(piece); err != nil {
						return err
					}
				}
				return nil
			})
			if err != nil {
				return append(records, pair{"error", err.Error()})
			}
			return append(records, at(int(stats.Skipped), "skipped"))
		}
		if got, want := parse(1+int(size%8)), parse(len(content)+1); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
