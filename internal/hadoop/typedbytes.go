package hadoop

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/format/seqfile"
	"github.com/mrstream/mrstream/internal/format/writable"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/system/bug"
)

var (
	typedWire   = record.Wire{Framing: record.TypedBytes}
	typedLimits = record.Limits{Max: 512 << 20}
)

func newRoom(ctx context.Context) *memory.Room {
	return memory.NewRoom(ctx, memory.NewGate(), typedLimits.Max)
}

// DumpTypedBytes writes the pairs of the files that match a pattern, be they SequenceFiles or text.
func DumpTypedBytes(ctx context.Context, pattern string, out io.Writer) error {
	var inputs listing
	path, err := localPath(pattern)
	if err == nil {
		err = inputs.addPattern(path)
	}
	if err != nil {
		return fmt.Errorf("input %s: %w", pattern, err)
	}
	pairs := record.NewWriter(out, typedWire)
	for _, path := range inputs.files {
		reader := format.Reader{
			Options: format.Options{Format: format.Text, ByName: true, LoneCR: true},
			Context: ctx, Limits: typedLimits, Room: newRoom(ctx), Memory: memory.Available(),
		}
		if seqfile.Recognize(readHead(stores.Set{}, path)) {
			reader.Options = format.Options{Format: format.SeqFile, ByName: true}
		}
		file, err := reader.Probe(path)
		if err != nil {
			return err
		}
		if _, err := reader.Read(format.Split{File: file, Length: file.Size}, pairs); err != nil {
			return err
		}
	}
	return pairs.Flush()
}

// LoadTypedBytes stores a stream of typed-bytes pairs as a new SequenceFile, which it
// removes again if the stream is faulty.
func LoadTypedBytes(ctx context.Context, uri string, in io.Reader) error {
	path, err := localPath(uri)
	if err != nil {
		return fmt.Errorf("output %s: %w", uri, err)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	stored := make(chan error, 1)
	go func() { stored <- bug.Catch(func() error { return storePairs(ctx, file, in) }) }()
	select {
	case err = <-stored:
	case <-ctx.Done(): // A read of stdin cannot be interrupted.
		err = context.Cause(ctx)
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(fmt.Errorf("cannot load %s: %w", path, err), os.Remove(path))
	}
	return nil
}

func storePairs(ctx context.Context, file io.Writer, in io.Reader) error {
	deflate, _ := codec.ForHadoopClass(compressCodec.preset)
	class := writable.Typed.JavaName()
	writer, err := seqfile.NewWriter(file, seqfile.WriterOptions{KeyClass: class, ValueClass: class, Codec: deflate})
	if err != nil {
		return err
	}
	splitter := record.NewSplitter(typedWire, typedLimits, newRoom(ctx), func(block []byte) error {
		return typedWire.Each(block, writer.Append)
	})
	defer splitter.Free()
	if _, err = io.Copy(splitter, in); err == nil {
		err = splitter.Finish()
	}
	return errors.Join(err, writer.Close())
}
