package fsshell

import (
	"bufio"
	"io"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/format/seqfile"
	"github.com/mrstream/mrstream/internal/hadoop/namespace"
	"github.com/mrstream/mrstream/internal/memory"
)

// text is cat, but it decodes compressed files and SequenceFiles.
func (s *shell) text(patterns []string) error {
	return s.read(patterns, whole, func(file namespace.File, content io.Reader) error {
		buffered := bufio.NewReaderSize(content, codec.HeadSize)
		head, err := buffered.Peek(int(min(file.Attributes.Size, codec.HeadSize)))
		if err != nil {
			return err
		}
		if seqfile.Recognize(head) {
			return s.printPairs(file)
		}
		content = buffered
		if c := codec.Detect(file.Name(), head); c != nil {
			decoded := c.NewReader(buffered, memory.Available())
			defer decoded.Close()
			content = decoded
		}
		_, err = io.Copy(s.out, content)
		return err
	})
}

func (s *shell) printPairs(stored namespace.File) error {
	const longestRecord = 512 << 20
	ctx := s.names.Files.Context()
	reader := format.Reader{
		Options: format.Options{Format: format.SeqFile}, Context: ctx, Store: s.names.Files,
		Limits: record.Limits{Max: longestRecord}, Room: memory.NewRoom(ctx, memory.NewGate(), longestRecord), Memory: memory.Available(),
	}
	file, err := reader.Probe(stored.Name())
	if err != nil {
		return err
	}
	lines := record.NewWriter(s.out, record.Wire{Framing: record.Pairs, Separator: "\t"})
	if _, err := reader.Read(format.Split{File: file, Length: file.Size}, lines); err != nil {
		return err
	}
	return lines.Flush()
}
