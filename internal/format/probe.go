package format

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"unicode/utf8"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/parquet"
)

// Probe finds out what a file is from its first bytes. Pipes wait until they are opened.
func (r Reader) Probe(path string) (File, error) {
	file := File{Name: path, Path: path, Pipe: true, Format: r.Format}
	if path == Stdin {
		file.Name = "stdin"
	}
	switch err := r.checkName(path); {
	case err != nil:
		return file, inputError(file, err)
	case file.kind().unread:
		return r.probeUnread(file)
	case path == Stdin:
		return file, nil
	}
	info, err := r.Store.Stat(path)
	if err != nil || !info.Mode.IsRegular() {
		return file, inputError(file, err)
	}
	stored, err := r.Store.OpenVersion(path, info.Version)
	if err != nil {
		return file, inputError(file, err)
	}
	defer stored.Close()
	stored.Expect(0, codec.HeadSize)
	top := &span{Reader: stored}
	head, err := top.peek(false)
	if err != nil || info.Size == 0 && len(head) > 0 { // As in /proc: only reading tells its size.
		return file, inputError(file, err)
	}
	file.Pipe, file.Size, file.Version, file.BlockSize = false, info.Size, info.Version, info.BlockSize
	if file.Stamp, err = r.stamp(stored, info, head); err != nil {
		return file, inputError(file, err)
	}
	if err := r.identifyCodec(&file, head); err != nil {
		return file, inputError(file, err)
	}
	if file.Codec != "" {
		r.settleFormat(&file)
		return file, nil
	}
	err = r.identify(&file, top, head)
	if memory := file.kind().memory; err == nil && memory != nil {
		file.Memory, err = memory(top)
	}
	return file, inputError(file, err)
}

// ProbeDecoded looks inside a compressed file, which is slow. A file that is to be
// split needs it, because later splits cannot see its start for themselves.
func (r Reader) ProbeDecoded(file File) (File, error) {
	if file.Codec == "" || r.ByName {
		return file, nil
	}
	r.Memory, r.Progress = file.Memory, nil
	in, err := r.openWhole(&file)
	if err == nil {
		in.close()
	}
	return file, inputError(file, err)
}

// readTop returns up to size bytes of a file that is no pipe. If passHeader is set, they are those after
// the header, which it notes in the split.
func (r Reader) readTop(file File, passHeader func(*Split, *span) error, size int64) (split Split, top []byte, err error) {
	r.Memory, r.Progress, split.File = file.Memory, nil, file
	in, err := r.openWhole(&split.File)
	if err != nil {
		return split, nil, inputError(file, err)
	}
	defer in.close()
	if passHeader != nil {
		err = passHeader(&split, in)
	}
	if err == nil {
		top, err = io.ReadAll(io.LimitReader(in, size))
	}
	return split, top, inputError(file, err)
}

func (f File) codec() *codec.Codec {
	c, _ := codec.Named(cmp.Or(f.Codec, "none"))
	return c
}

// readHead reads what identifying takes. From a pipe a line of text is enough, so
// that a slow writer doesn't hold up the job.
func readHead(r io.Reader, pipe bool) ([]byte, error) {
	head := make([]byte, 0, codec.HeadSize)
	for len(head) < cap(head) {
		n, err := r.Read(head[len(head):cap(head)])
		head = head[:len(head)+n]
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		if pipe && bytes.IndexByte(head, '\n') >= 0 && bytes.IndexByte(head, 0) < 0 && utf8.Valid(head) {
			break
		}
	}
	return head, nil
}

func (r Reader) identifyCodec(file *File, head []byte) error {
	var c *codec.Codec
	switch {
	case r.Codec != "":
		var known bool
		if c, known = codec.Named(r.Codec); !known {
			return fmt.Errorf("unknown codec %s", r.Codec)
		}
	case r.ByName && file.kind().compressesItself:
	case r.ByName:
		c = codec.HadoopBySuffix(file.Path)
	case parquet.Recognize(head): // whatever its suffix, as in .parquet.snappy
	default:
		c = codec.Detect(file.Path, head)
		if c != nil && file.kind().anyBytes && (c.Name == codec.UTF16 || !c.HasSignature() && !codec.IsSuffix(filepath.Ext(file.Path))) {
			c = nil // Binary records can look like anything, and so it takes a real signature or a suffix.
		}
	}
	if c != nil {
		file.Codec, file.Memory = c.Name, c.ReadMemory(head)
	}
	return nil
}

// takesAnyBytes reports whether the user has vouched for the decoded content.
func (r Reader) takesAnyBytes(file File) bool {
	return r.ByName || r.Verbatim || file.kind().anyBytes || r.Format == Text && file.Format == Text
}

// innerCodec returns the codec of what a file's own codec has decoded, if there is one.
func (r Reader) innerCodec(file File, head []byte) *codec.Codec {
	if r.ByName || file.kind().anyBytes || len(head) == 0 {
		return nil
	}
	c := codec.Detect("", head)
	if c != nil && c.Name != codec.UTF16 && r.takesAnyBytes(file) {
		return nil
	}
	return c
}

// identify finds out what decoded bytes are. They start with head, which in has yet to give.
func (r Reader) identify(file *File, in *span, head []byte) error {
	if err := r.identifyFormat(file, head); err != nil {
		return err
	}
	if err := r.identifyLayout(file, in, head); err != nil || !r.mayBeCSV(*file) {
		return err
	}
	// Wide rows take more than the head to compare, but a pipe is not waited for.
	if !file.Pipe && len(head) == codec.HeadSize && bytes.Count(head, []byte{'\n'}) < enoughRows {
		var err error
		if head, err = io.ReadAll(io.LimitReader(in.Reader, wideHeadSize)); err != nil {
			return err
		}
		in.Reader = io.MultiReader(bytes.NewReader(head), in.Reader)
	}
	file.CSVSign = csvSignIn(head)
	return nil
}

// identifyFormat looks at the start of the decoded bytes.
func (r Reader) identifyFormat(file *File, head []byte) error {
	file.Format = cmp.Or(file.Format, Text)
	defer r.settleFormat(file)
	if end := bytes.IndexByte(head, '\n'); end > 0 {
		file.CRLF = head[end-1] == '\r'
	}
	if r.takesAnyBytes(*file) {
		file.RawParquet = r.ByName && parquet.Recognize(head)
		return nil
	}
	if name := codec.Unreadable(head); name != "" && r.Codec != "none" {
		if file.Codec != "" {
			name += " inside " + file.Codec
		}
		return fmt.Errorf("its format is %s, which mrstream cannot read; convert or unpack it first, or leave it to the mapper with --input-format path or bytes", name)
	}
	for _, k := range kinds {
		if k.recognize == nil || !k.recognize(head) {
			continue
		}
		if file.Format != Text && file.Format != k.name {
			return fmt.Errorf("it is %s, and cannot be read as %s; leave its format to be found", k.title, file.Format)
		}
		file.Format = k.name
	}
	return identifyParquet(file, head)
}

// settleFormat notes whether the format allows what the codec does: to start anywhere.
func (r Reader) settleFormat(file *File) {
	file.Format = cmp.Or(file.Format, Text)
	sequential := file.kind().sequential
	if r.Offsets && file.Codec != "" || sequential != nil && sequential(r, *file) {
		file.Sequential = true
	}
}
