package workdir

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/mrstream/mrstream/internal/store/faulty"
	"github.com/mrstream/mrstream/internal/store/stores"
)

// flockAnswers returns a disk on which flock fails so, or works for nil.
func flockAnswers(answer error) stores.Set {
	return faulty.Stores(func(op, _ string) error {
		if op == "flock" {
			return answer
		}
		return nil
	})
}

func TestJobsAreKeptApartWithOrWithoutFlock(t *testing.T) {
	answers := []error{nil, syscall.ENOSYS, syscall.ENOLCK}
	for _, first := range answers {
		for _, second := range answers {
			path := filepath.Join(t.TempDir(), "work")
			held, err := Open(flockAnswers(first), path)
			if err != nil {
				t.Fatal(err)
			}
			if err := held.Clear(); err != nil {
				t.Fatal(err)
			}
			if _, err := Open(flockAnswers(second), path); !errors.Is(err, ErrBusy) {
				t.Fatalf("%v, then %v: %v", first, second, err)
			}
			held.Close()
			next, err := Open(flockAnswers(second), path)
			if err == nil {
				err = next.Remove()
			}
			if _, statErr := os.Stat(path); err != nil || statErr == nil {
				t.Fatalf("%v, then %v: %v; the folder gives %v", first, second, err, statErr)
			}
		}
	}
}

func TestOnlyAHolderKnownDeadIsPassedOver(t *testing.T) {
	ended := exec.Command("true")
	if err := ended.Run(); err != nil {
		t.Fatal(err)
	}
	here := thisProcess(false)
	here.pid = ended.Process.Pid
	away := here
	away.host = "node7"
	for other, busy := range map[holder]bool{here: false, away: true} {
		path, name := t.TempDir(), other.newFileName()
		if err := os.WriteFile(filepath.Join(path, name), nil, 0o666); err != nil {
			t.Fatal(err)
		}
		f, err := Open(flockAnswers(syscall.ENOSYS), path)
		if err == nil {
			f.Close()
		}
		if (err != nil) != busy || busy && !strings.Contains(err.Error(), "remove "+filepath.Join(path, name)) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestRacingJobsNeverOverlap(t *testing.T) {
	path := filepath.Join(t.TempDir(), "work")
	var inside, turns atomic.Int32
	var jobs sync.WaitGroup
	for _, answer := range []error{nil, nil, syscall.ENOLCK, syscall.ENOLCK, syscall.ENOSYS} {
		jobs.Go(func() {
			for range 15 {
				f, err := Open(flockAnswers(answer), path)
				if errors.Is(err, ErrBusy) {
					continue
				}
				if err != nil {
					t.Error(err)
					return
				}
				turns.Add(1)
				if inside.Add(1) > 1 {
					t.Error("two jobs hold the folder")
				}
				time.Sleep(time.Millisecond)
				inside.Add(-1)
				if err := f.Remove(); err != nil {
					t.Error(err)
				}
			}
		})
	}
	jobs.Wait()
	if turns.Load() == 0 {
		t.Error("no job ever got the folder")
	}
}

func TestForeignFoldersAreTold(t *testing.T) {
	const ours = `{"Version":2}`
	for _, c := range []struct{ names, manifest, foreign string }{
		{"lock", "", ""},
		{"lock manifest.json.new .nfs0001", "", ""},
		{"lock manifest.json", ours, ""},
		{"logs manifest.json parts scratch", ours, ""},
		{"lock logs manifest.json parts", "", ""},
		{"journal.jsonl lock logs parts", "", ""},
		{"lock manifest.json novel", `{"Version":99}`, ""},
		{"lock manifest.json notes", ours, "notes"},
		{"lock logs", "", "logs"},
		{"lock manifest.json", `{"version":2}`, "manifest.json"},
		{"lock manifest.json", "my list", "manifest.json"},
		{"manifest.json", ours, "manifest.json"},
		{"data manifest.json", `{"Version":99}`, "data"},
	} {
		if got := firstForeign(strings.Fields(c.names), []byte(c.manifest)); got != c.foreign {
			t.Errorf("%s with %s: %q, want %q", c.names, c.manifest, got, c.foreign)
		}
	}
}
