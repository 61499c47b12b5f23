package format

import (
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/store/stores"
)

func bytesKind() kind {
	return kind{
		name: Bytes, read: readBytes, whole: true, anyBytes: true, ownLimit: true,
		frame:      func(Reader, *Split, *span) (framer, error) { return wholeFramer{}, nil },
		sequential: func(Reader, File) bool { return true },
	}
}

func pathKind() kind {
	k := bytesKind()
	k.name, k.read, k.unread = Path, readPath, true
	return k
}

// IsWhole reports whether each file is one record, and so has a task of its own.
func (o Options) IsWhole() bool {
	chosen := kindNamed(o.Format)
	return chosen != nil && chosen.whole
}

type wholeFramer struct{ gapless }

func (wholeFramer) body(data []byte, atEnd bool) (n, terminator int, ended bool, err error) {
	return len(data), 0, atEnd, nil
}

func readBytes(_ Reader, _ Split, in *span, out *record.Writer) (Stats, error) {
	if !out.Begin(0) {
		return Stats{}, nil
	}
	block := memory.TakeBlock()
	defer memory.ReturnBlock(block)
	_, err := io.CopyBuffer(out, in, block)
	return Stats{}, err
}

// readPath gives a mapper nothing to read. Without one, the record is the file's path.
func readPath(r Reader, split Split, _ *span, out *record.Writer) (Stats, error) {
	if r.Progress != nil {
		r.Progress(split.Length)
	}
	switch {
	case !r.NoMapper:
		out.Begin(0)
		return Stats{}, nil
	case strings.Contains(split.File.Path, "\n"):
		return Stats{}, errors.New("its path has a line break, and so cannot be a record; give a mapper, or rename it")
	}
	return Stats{}, out.Line(0, []byte(split.File.Path))
}

// unreadSpan stands for a file that is not opened.
func unreadSpan() *span {
	return &span{Reader: strings.NewReader(""), aligned: true, owned: allOwned, close: func() {}}
}

var errNoPath = errors.New("--input-format path needs files that a mapper can open; if this is a list of them, give it with --files-from, and if it is the data, use --input-format bytes")

// probeUnread describes a file whose content is only the mapper's business.
func (r Reader) probeUnread(file File) (File, error) {
	if file.Path == Stdin {
		return file, inputError(file, errNoPath)
	}
	info, err := r.Store.Stat(file.Path)
	if err != nil || !info.Mode.IsRegular() {
		return file, inputError(file, cmp.Or(err, errNoPath))
	}
	file.Pipe, file.Size, file.Version, file.Sequential = false, info.Size, info.Version, true
	if !stores.TraitsOf(file.Path).OnThisMachine {
		return file, nil
	}
	stored, err := r.Store.Open(file.Path)
	if err != nil {
		return file, inputError(file, err)
	}
	defer stored.Close()
	r.SumSize = 0
	file.Stamp, err = r.stamp(stored, info, nil)
	return file, inputError(file, err)
}

// Fetch writes a file's stored bytes to w.
func (r Reader) Fetch(file File, w io.Writer) error {
	stored, closeStored, err := r.openStored(file)
	if err != nil {
		return inputError(file, err)
	}
	defer closeStored()
	block := memory.TakeBlock()
	defer memory.ReturnBlock(block)
	out := record.NewWriter(w, record.Wire{})
	_, err = io.CopyBuffer(out, stored, block)
	if !out.Failed() {
		err = inputError(file, err)
	}
	return err
}
