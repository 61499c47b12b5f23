package streaming

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/mrstream/mrstream/internal/store/faulty"
	"github.com/mrstream/mrstream/internal/store/stores"
)

// holdsNoRuns is a budget under which all sorted runs go to disk.
const holdsNoRuns = 32 << 20

// A faultyDisk fails its nth operation, and if it is dead, all later ones too.
type faultyDisk struct {
	n    int
	dead bool

	mu     sync.Mutex
	count  int
	failed string
	runs   int
}

func (d *faultyDisk) fault(op, path string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if op == "create" && strings.HasSuffix(path, ".run") {
		d.runs++
	}
	if d.count++; d.count == d.n {
		d.failed = fmt.Sprintf("operation %d, %s %s", d.n, op, filepath.Base(path))
	} else if d.count < d.n || !d.dead {
		return nil
	}
	return syscall.EIO
}

// faultInput is a file too large for the smallest arena, and two small ones.
func faultInput(t *testing.T) (inputs []string, all []row) {
	folder := t.TempDir()
	for i, name := range []string{"a", "b.gz", "c"} {
		var rows []row
		for n := range 24 {
			rows = append(rows, row{fmt.Sprint(n * 7 % 5), name, fmt.Sprint(n)})
			if i == 0 {
				rows[n][2] += strings.Repeat(".", 100_000)
			}
		}
		content := joinRows(rows)
		if name == "b.gz" {
			content = gzipBytes(content)
		}
		inputs, all = append(inputs, mustWrite(t, filepath.Join(folder, name), content)), append(all, rows...)
	}
	return inputs, all
}

func TestEveryFailedOperation(t *testing.T) {
	inputs, rows := faultInput(t)
	small := joinRows(rows[24:])
	byKey := func(a, b row) int { return strings.Compare(a[0], b[0]) }
	largeSorted := joinRows(slices.SortedStableFunc(slices.Values(rows[:24]), byKey))
	smallSorted := joinRows(slices.SortedStableFunc(slices.Values(rows[24:]), byKey))
	sorts := []Step{{Reducers: 1}}
	const fanInOfTwo = 22
	cases := []struct {
		name            string
		job             Job
		openFiles, runs int
		dead            bool
		want            []byte
	}{
		{"spills", Job{Inputs: inputs[:1], Steps: sorts, Memory: 4 << 20, CompressSpills: true}, 64, 2, false, largeSorted},
		{"merge passes", Job{Inputs: inputs[1:], Steps: sorts, Memory: holdsNoRuns, Output: "out", SplitSize: 120, NoSync: true}, fanInOfTwo, 5, false, smallSorted},
		{"overwrite", Job{Inputs: inputs[1:], Steps: sorts, Memory: holdsNoRuns, Output: "out", Overwrite: true}, 64, 2, false, smallSorted},
		{"held runs", Job{Inputs: inputs[1:], Steps: sorts, Output: "out", NoSync: true}, 64, 0, false, smallSorted},
		{"dead disk", Job{Inputs: inputs[1:], Steps: sorts, Memory: holdsNoRuns, Output: "out", Overwrite: true, NoSync: true}, 64, 2, true, smallSorted},
		{"dead disk, held runs", Job{Inputs: inputs[1:], Steps: sorts, Output: "out", NoSync: true}, 64, 0, true, smallSorted},
		{"scripts", Job{Inputs: inputs[1:], Steps: []Step{{Mapper: "cat", Reducer: "cat"}}, Memory: holdsNoRuns}, 64, 2, false, smallSorted},
		{"held back", Job{Inputs: inputs[1:], Attempts: 2}, 64, 0, false, small},
	}
	earlier := []byte("earlier\n")
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			checkLeaks := watchLeaks(t)
			job := c.job
			job.Jobs = 1
			for n := 1; ; n++ {
				if job.Overwrite {
					mustWrite(t, "out/part-00000", earlier)
					mustWrite(t, "out/_SUCCESS", nil)
				}
				disk := &faultyDisk{n: n, dead: c.dead}
				var stdout bytes.Buffer
				warned := false
				options := Options{Stdout: &stdout, Message: func(m Message) { warned = warned || m.Level == Warning }}
				err := runWithOpenFiles(t, job, options, faulty.Stores(disk.fault), c.openFiles)
				got := stdout.Bytes()
				if job.Output != "" {
					got, _ = outputBytes("out")
				}
				_, exists := os.Stat("out")
				switch {
				case err == nil && !bytes.Equal(got, c.want):
					t.Fatalf("%s: success with the wrong bytes", disk.failed)
				case err == nil:
				case !errors.Is(err, syscall.EIO):
					t.Fatalf("%s: the error hides its cause: %v", disk.failed, err)
				case !bytes.HasPrefix(c.want, stdout.Bytes()):
					t.Fatalf("%s: printed wrong bytes before the error", disk.failed)
				case job.Overwrite && !bytes.Equal(got, earlier):
					t.Fatalf("%s: the earlier output is harmed", disk.failed)
				case !job.Overwrite && !errors.Is(exists, fs.ErrNotExist):
					t.Fatalf("%s: an output beside the error %v", disk.failed, err)
				}

				if job.Output != "" && (err != nil || warned) {
					resumed := job
					resumed.Resume, resumed.Overwrite, resumed.NoSync = true, true, true
					err := runWithOpenFiles(t, resumed, Options{}, stores.Set{}, c.openFiles)
					if got, _ := outputBytes("out"); err != nil || !bytes.Equal(got, c.want) {
						t.Fatalf("%s: the resumed job has the wrong bytes, error %v", disk.failed, err)
					}
				} else if warned {
					// A folder that could not be removed is all that a successful job may leave.
					left, _ := filepath.Glob(filepath.Join(os.TempDir(), "*"))
					for _, folder := range left {
						os.RemoveAll(folder)
					}
				}
				os.RemoveAll("out")
				if left, _ := os.ReadDir("."); len(left) > 0 {
					t.Fatalf("%s: %v is left", disk.failed, left)
				}
				checkLeaks()
				if disk.failed == "" {
					if err != nil || disk.runs < c.runs {
						t.Fatalf("without a fault: error %v and %d runs, want %d", err, disk.runs, c.runs)
					}
					t.Logf("failed each of %d operations", n-1)
					return
				}
			}
		})
	}
}

func TestFullDiskNamesTheFolder(t *testing.T) {
	folder := t.TempDir()
	job := Job{
		Inputs: []string{mustWrite(t, filepath.Join(folder, "in"), []byte("b\na\n"))}, Steps: []Step{{Reducers: 1}},
		Output: filepath.Join(folder, "out"), TmpDir: filepath.Join(folder, "small"), Attempts: 3, Memory: holdsNoRuns,
	}
	refused := 0
	full := faulty.Stores(func(op, path string) error {
		if op == "write" && strings.HasPrefix(path, filepath.Join(folder, "small")) {
			refused++
			return syscall.ENOSPC
		}
		return nil
	})
	err := runWithOpenFiles(t, job, Options{}, full, 64)
	if !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), "the disk that holds "+job.TmpDir) || !strings.Contains(err.Error(), "--tmp-dir") {
		t.Fatalf("error %v", err)
	}
	if refused != 1 {
		t.Errorf("%d writes to the full disk, want no second attempt", refused)
	}
	job.TmpDir, job.Resume = filepath.Join(folder, "large"), true
	err = runWithOpenFiles(t, job, Options{}, full, 64)
	if got, _ := outputBytes(job.Output); err != nil || string(got) != "a\nb\n" {
		t.Fatalf("resumed: %q, error %v", got, err)
	}
}
