package batch

import (
	"bufio"
	"bytes"
	"fmt"
	"io"

	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task"
)

// deliver shows a finished task to whoever was watching, and returns what its worker did.
func (r *commitRecord) deliver(files stores.Set, live task.Live) (task.Result, error) {
	result := r.Result
	if live.Stderr != nil && result.Log != "" {
		if err := eachLine(files, result.Log, live.Stderr); err != nil {
			live.Stderr(fmt.Appendf(nil, "(cannot show the task's stderr: %v)", err))
		}
	}
	if live.Status != nil && r.Status != "" {
		live.Status(r.Status)
	}
	if live.Progress != nil {
		live.Progress(r.Bytes)
	}
	if r.Failure != nil {
		return result, r.Failure
	}
	var err error
	if live.Stdout != nil {
		result.Files, err = printParts(files, result.Files, live.Stdout)
	}
	return result, err
}

func eachLine(files stores.Set, path string, visit func(line []byte)) error {
	file, err := files.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
		visit(bytes.TrimSuffix(line, []byte("\n")))
	}
}

// printParts moves the parts to stdout, and returns the files that scripts made themselves.
func printParts(files stores.Set, all []task.File, stdout io.Writer) (rest []task.File, err error) {
	for _, file := range all {
		if file.Name != "" {
			rest = append(rest, file)
			continue
		}
		// Checked first, since what is printed cannot be taken back.
		if err := file.Verify(files); err != nil {
			return nil, fmt.Errorf("cannot fetch %s, which a node wrote: %w", file.Path, err)
		}
		if err := files.CopyTo(stdout, file.Path); err != nil {
			return nil, err
		}
		_ = files.Remove(file.Path) // The folder is removed later.
	}
	return rest, nil
}
