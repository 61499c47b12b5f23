package report

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/mrstream/mrstream/internal/compile"
	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task/stage"
)

// A File is a place where a report can be written.
type File struct {
	name, path string
	encode     func(*Report, io.Writer) error
}

// Prepare finds, before a job starts, whatever would keep its report from being written.
func Prepare(name string, job compile.Job, shipped []stage.Item) (File, error) {
	f := File{name: name, path: name}
	switch strings.ToLower(filepath.Ext(name)) {
	case ".json":
		f.encode = (*Report).writeJSON
	case ".html":
		f.encode = (*Report).writePage
	default:
		return f, fmt.Errorf("--report %s: the name must end in .json or .html", name)
	}
	if err := f.settle(job, shipped); err != nil {
		return f, fmt.Errorf("--report %s: %w", name, err)
	}
	return f, nil
}

// settle follows a link to the file, and refuses a place that won't do.
func (f *File) settle(job compile.Job, shipped []stage.Item) error {
	if !stores.TraitsOf(f.name).OnThisMachine {
		return errors.New("a report is a file on this machine, not a URL")
	}
	if target, err := filepath.EvalSymlinks(f.name); err == nil {
		f.path = target
	}
	if job.OutputFile != "" && resolve(f.path) == resolve(job.OutputFile) {
		return errors.New("that is the output file; choose another name")
	}
	if job.Output != "" && strings.HasPrefix(resolve(f.path)+"/", resolve(job.Output)+"/") {
		return errors.New("the output folder holds only results; put the report beside it")
	}
	info, err := os.Stat(f.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return store.Reason(err)
	case !info.Mode().IsRegular():
		return errors.New("it exists and is not a file; choose another name")
	case uses(job, shipped, info):
		return errors.New("the job reads or prints to that file; choose another name")
	case job.FilesFrom != "" && !canReread(job.FilesFrom) && info.Size() > 0 && !isReport(f.path):
		return errors.New("it exists, is no report, and may be among the files that a pipe lists; choose another name")
	case unix.Access(f.path, unix.W_OK) != nil:
		return errors.New("the file is read-only; choose another name")
	}
	draft, err := f.createDraft()
	if err != nil {
		return fmt.Errorf("cannot write in %s: %w", filepath.Dir(f.path), store.Reason(err))
	}
	return errors.Join(draft.Close(), os.Remove(draft.Name()))
}

// resolve follows the links in as much of a path as exists.
func resolve(path string) string {
	path, _ = filepath.Abs(path) // Without a current folder the job fails by itself.
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}

// listDecoder is enough memory to decompress a list of inputs.
const listDecoder = 128 << 20

// uses reports whether a file is one of a job's inputs, shipped files or standard streams.
func uses(job compile.Job, shipped []stage.Item, file fs.FileInfo) bool {
	same := func(info fs.FileInfo, err error) bool { return err == nil && os.SameFile(info, file) }
	var paths []string
	reader := format.Reader{Context: context.Background(), Memory: listDecoder}
	add := func(_ int, input string) {
		if stores.TraitsOf(input).OnThisMachine {
			found, _, _ := plan.Request{Inputs: []string{input}, Exclude: job.Exclude}.List(reader) // The job will not start either, and says why.
			paths = append(paths, found.Inputs...)
		}
	}
	for i, input := range job.Inputs {
		add(i, input)
	}
	if canReread(job.FilesFrom) {
		paths = append(paths, job.FilesFrom)
		_ = reader.EachListed(job.FilesFrom, add) // As above.
	}
	for _, item := range shipped {
		paths = append(paths, item.Source)
	}
	return same(os.Stdin.Stat()) || same(os.Stdout.Stat()) || slices.ContainsFunc(paths, func(path string) bool { return same(os.Stat(path)) })
}

// canReread is false for a list on a pipe, which must be left for the job to read.
func canReread(list string) bool {
	info, err := os.Stat(list)
	return err == nil && info.Mode().IsRegular() && list != format.Stdin
}

var reportMark = regexp.MustCompile(`(?m)^(  "mrstream": "|<title>mrstream: )`)

func isReport(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 1<<10))
	return reportMark.Match(head)
}

func (f File) createDraft() (*os.File, error) {
	folder, _ := filepath.Split(f.path)
	return os.OpenFile(folder+".mrstream-report-"+rand.Text(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

// Write replaces the file with the whole report, or leaves it as it was.
func (f File) Write(r *Report) error {
	draft, err := f.createDraft()
	if err == nil {
		defer os.Remove(draft.Name())
		defer draft.Close()
		err = f.fill(draft, r)
	}
	if err == nil {
		err = os.Rename(draft.Name(), f.path)
	}
	if err != nil {
		return fmt.Errorf("cannot write the report %s: %w", f.name, store.Reason(err))
	}
	return nil
}

func (f File) fill(draft *os.File, r *Report) error {
	if earlier, err := os.Stat(f.path); err == nil {
		_ = draft.Chmod(earlier.Mode().Perm()) // Some file systems have no modes.
	}
	out := bufio.NewWriter(draft)
	if err := f.encode(r, out); err != nil {
		return err
	}
	if err := out.Flush(); err != nil {
		return err
	}
	return draft.Sync()
}

func (r *Report) writeJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}
