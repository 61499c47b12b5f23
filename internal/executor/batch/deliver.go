package batch

import (
	"bufio"
	"bytes"
	"fmt"
	"io"

	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task"
)

// deliver shows what a finished task's updates have not, and returns what its worker did.
func (r *commitRecord) deliver(view *viewer) (task.Result, error) {
	result, files, live := r.Result, view.folder.store, view.live
	if live.Stderr != nil && result.Log != "" {
		if err := eachLine(files, result.Log, view.linesShown(r.Launch), live.Stderr); err != nil {
			live.Stderr(fmt.Appendf(nil, "(cannot show the task's stderr: %v)", err))
		}
	}
	view.showProgress(r.Bytes, r.Status)
	if r.Failure != nil {
		return result, r.Failure
	}
	var err error
	if live.Stdout != nil {
		result.Files, err = printParts(files, result.Files, live.Stdout)
	}
	return result, err
}

func eachLine(files stores.Set, path string, skip int, visit func(line []byte)) error {
	file, err := files.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	for lines := bufio.NewReader(file); ; skip-- {
		line, err := lines.ReadBytes('\n')
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
		if skip <= 0 {
			visit(bytes.TrimSuffix(line, []byte("\n")))
		}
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
