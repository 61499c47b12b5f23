package format

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/mrstream/mrstream/internal/codec"
)

// Probe finds out what a file is from its first bytes. Pipes wait until they are opened.
func (r Reader) Probe(path string) (File, error) {
	file := File{Name: path, Path: path, Pipe: true}
	if path == Stdin {
		file.Name = "stdin"
		return file, nil
	}
	info, err := r.Store.Stat(path)
	if err != nil || !info.Mode.IsRegular() {
		return file, inputError(file, err)
	}
	stored, err := r.Store.Open(path)
	if err != nil {
		return file, inputError(file, err)
	}
	defer stored.Close()
	head, err := readHead(stored, false)
	if err != nil || info.Size == 0 && len(head) > 0 { // As in /proc: only reading tells its size.
		return file, inputError(file, err)
	}
	file.Pipe, file.Size, file.Version = false, info.Size, info.Version
	if err := r.identifyCodec(&file, head); err != nil {
		return file, inputError(file, err)
	}
	if file.Codec == "" {
		return file, inputError(file, r.identifyFormat(&file, head))
	}
	if file.Splittable() && r.splitsNeedHead() {
		// Later splits cannot see the start for themselves.
		r.Memory, r.Progress = file.Memory, nil
		in, err := r.openWhole(&file)
		if err != nil {
			return file, inputError(file, err)
		}
		in.close()
	}
	file.Format = cmp.Or(file.Format, r.Format, Text)
	return file, nil
}

// splitsNeedHead reports whether decoding a file's start is worth its cost.
func (r Reader) splitsNeedHead() bool { return strings.Contains(r.Delimiter, "\n") }

// Splittable reports whether reading can start in the middle of the file.
func (f File) Splittable() bool {
	return !f.Pipe && (f.Codec == "" || f.codec().Splittable())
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
	case r.ByName:
		c = codec.HadoopBySuffix(file.Path)
	default:
		c = codec.Detect(file.Path, head)
	}
	if c != nil {
		file.Codec, file.Memory = c.Name, c.ReadMemory(head)
	}
	return nil
}

// identifyFormat looks at the start of the decoded bytes.
func (r Reader) identifyFormat(file *File, head []byte) error {
	file.Format = cmp.Or(r.Format, Text)
	if r.ByName || r.Verbatim {
		return nil
	}
	if name := codec.Unreadable(head); name != "" && r.Format == "" && r.Codec != "none" {
		return fmt.Errorf("it is a %s file, which mrstream cannot read; convert or unpack it first, or give --input-format text to pass its bytes as lines", name)
	}
	end := bytes.IndexByte(head, '\n')
	file.CRLF = end > 0 && head[end-1] == '\r'
	return nil
}
