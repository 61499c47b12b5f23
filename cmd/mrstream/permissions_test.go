package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

const nobody = 65534

// startUnprivileged runs a job as a user whom modes bind. Root's tests hand it to nobody.
func (f jobFolder) startUnprivileged(args ...string) *startedJob {
	f.Helper()
	job := f.command(args...)
	if os.Geteuid() == 0 {
		program, err := exec.LookPath("mrstream")
		f.must(err)
		job.Path = f.path("mrstream")
		if !f.exists("mrstream") {
			f.must(exec.Command("cp", program, job.Path).Run())
		}
		f.must(os.Chmod(filepath.Dir(f.dir), 0o755))
		f.must(os.Chmod(f.dir, 0o777))
		job.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	if err := job.Start(); err != nil {
		f.Skipf("cannot run as another user: %v", err)
	}
	return job
}

func TestOutputInAFolderThatCannotBeListed(t *testing.T) {
	f := newJobFolder(t)
	f.write("in", "a\n")
	f.must(os.Mkdir(f.path("drop"), 0o700))
	f.must(os.Chmod(f.path("drop"), fs.ModeSticky|0o333))
	defer os.Chmod(f.path("drop"), 0o700) //nolint:errcheck // The removal of the folder reports it.
	for range 2 {
		f.expect(f.startUnprivileged("in", "-o", "drop/o", "--overwrite"), 0, "")
	}
	if f.read("drop/o/part-00000") != "a\n" || f.exists("drop/.o.work") {
		t.Errorf("the output is %v", f.tree("drop/o"))
	}
}

func TestReadOnlyOutputIsRefusedBeforeAnyTask(t *testing.T) {
	f := newJobFolder(t)
	f.write("in", "a\t1\n")
	f.expect(f.startUnprivileged("in", "--route-by", "1", "-o", "o"), 0, "")
	for _, folder := range []string{"o", "o/a"} {
		f.must(os.Chmod(f.path(folder), 0o555))
		job := f.startUnprivileged("in", "-o", "o", "--overwrite")
		f.expect(job, 2, folder+" is read-only")
		f.must(os.Chmod(f.path(folder), 0o755))
	}
}

func TestOutputsOfOtherUsers(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("needs two users")
	}
	f := newJobFolder(t)
	f.write("in", "a\n")
	f.expect(f.start("in", "-o", "shared/o"), 0, "")
	f.must(os.Chmod(f.path("shared"), fs.ModeSticky|0o777))
	f.must(os.Chmod(f.path("shared/o"), 0o777))
	f.expect(f.startUnprivileged("in", "-o", "shared/o", "--overwrite"), 2, "belongs to another user")

	const mode = fs.ModeDir | fs.ModeSetgid | 0o750
	f.must(os.Chown(f.path("shared/o"), nobody, nobody))
	f.must(os.Chmod(f.path("shared/o"), mode))
	f.expect(f.start("in", "-o", "shared/o", "--overwrite"), 0, "")
	info, err := os.Stat(f.path("shared/o"))
	f.must(err)
	if owner := info.Sys().(*syscall.Stat_t); info.Mode() != mode || owner.Uid != nobody || owner.Gid != nobody {
		t.Errorf("mode %v, owner %d:%d", info.Mode(), owner.Uid, owner.Gid)
	}
}
