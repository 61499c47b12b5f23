package hadoop

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/format/seqfile"
	"github.com/mrstream/mrstream/internal/format/writable"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/system/interrupt"
)

var (
	typedWire   = record.Wire{Framing: record.TypedBytes}
	typedLimits = record.Limits{Max: 512 << 20}
)

func newRoom(ctx context.Context) *memory.Room {
	return memory.NewRoom(ctx, memory.NewGate(), typedLimits.Max)
}

// DumpTypedBytes writes the pairs of the files that match a pattern, be they SequenceFiles or text.
// The folder is that of ParseAtSite.
func DumpTypedBytes(ctx context.Context, folder, pattern string, out io.Writer) error {
	b := newSiteBuilder(ctx, folder, nil)
	if b.err != nil {
		return b.err
	}
	var inputs listing
	if _, err := b.addInput(&inputs, pattern); err != nil {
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
// removes again if the stream is faulty. The folder is that of ParseAtSite.
func LoadTypedBytes(ctx context.Context, folder, uri string, in io.Reader) error {
	b := newSiteBuilder(ctx, folder, nil)
	if b.err != nil {
		return b.err
	}
	path, err := storeName(b.names, uri)
	if err != nil {
		return fmt.Errorf("output %s: %w", uri, err)
	}
	if taken, _ := b.store.Exists(path); taken { // Making the file reports any error.
		return fmt.Errorf("cannot load %s: %w", uri, syscall.EEXIST)
	}
	if stores.TraitsOf(path).OnThisMachine {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
	}
	file, err := b.store.Create(path)
	if err != nil {
		return err
	}
	if err := storePairs(ctx, file, interrupt.Reader(ctx, in)); err != nil {
		file.Abort()
		return fmt.Errorf("cannot load %s: %w", uri, err)
	}
	return file.Commit()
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
