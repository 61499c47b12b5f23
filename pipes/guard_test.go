package pipes

import (
	"os/exec"
	"syscall"
	"testing"
)

// The processes carry no mark, so only the list of groups can find them.
func TestGuardKillsTheGroupsStillListed(t *testing.T) {
	var guard Guard
	if _, err := guard.newMark(); err != nil {
		t.Fatal(err)
	}
	sleepers := make([]*exec.Cmd, 5)
	for i := range sleepers {
		sleepers[i] = exec.Command("sleep", "600")
		sleepers[i].SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		if err := sleepers[i].Start(); err != nil {
			t.Fatal(err)
		}
		guard.watch(sleepers[i].Process.Pid, true)
	}
	for _, i := range []int{2, 0, 4} {
		guard.watch(sleepers[i].Process.Pid, false)
	}
	guard.pipe.Close() // As when the caller is killed.
	_ = guard.shell.Wait()
	for i, sleeper := range sleepers {
		_ = sleeper.Process.Signal(syscall.SIGTERM)
		_ = sleeper.Wait()
		want := []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL}[i%2]
		if got := sleeper.ProcessState.Sys().(syscall.WaitStatus).Signal(); got != want {
			t.Errorf("process %d was ended by %v, want %v", i, got, want)
		}
	}
}
