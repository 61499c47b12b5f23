package pipes

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
)

// A Guard sees to it that no command outlives its caller, even one that is killed
// outright. It is a shell that waits on a pipe, and kills the process groups that are
// still running when the pipe closes. The zero value is ready, and starts with the
// first command.
type Guard struct {
	mu    sync.Mutex
	id    string
	shell *exec.Cmd
	pipe  *os.File
}

// The script is told of each group that starts (+) or ends (-). After the groups it kills
// whatever carries the guard's mark, unless the caller took its leave and so does that itself.
const guardScript = `groups=' '
while read -r change group; do
	case $change in
	+) groups="$groups$group " ;;
	-) groups="${groups%% $group *} ${groups#* $group }" ;;
	*) exit ;;
	esac
done
for group in $groups; do kill -s KILL -- "-$group"; done
for file in $(grep -ls "$0" /proc/[0-9]*/environ); do pid=${file#/proc/}; kill -s KILL "${pid%/*}"; done`

// newMark returns the variable for one more command, and starts the guard if need be.
func (g *Guard) newMark() (string, error) {
	if g == nil {
		return markVariable + "=" + rand.Text(), nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.shell == nil {
		r, w, err := os.Pipe()
		if err != nil {
			return "", err
		}
		defer r.Close()
		g.id = markVariable + "=" + rand.Text()
		shell := exec.Command("/bin/sh", "-c", guardScript, g.id)
		shell.Stdin, shell.Dir, shell.Env = r, "/", []string{"PATH=/usr/bin:/bin"}
		shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		if err := shell.Start(); err != nil {
			w.Close()
			return "", fmt.Errorf("start the guard process: %w", err)
		}
		g.shell, g.pipe = shell, w
	}
	return g.id + "-" + rand.Text(), nil
}

func (g *Guard) watch(group int, running bool) {
	if g == nil {
		return
	}
	change := "-"
	if running {
		change = "+"
	}
	_, _ = fmt.Fprintln(g.pipe, change, group) // Commands can run without their guard.
}

// Close ends the guard once its commands have ended, and with it any process that
// they left behind outside their groups.
func (g *Guard) Close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.shell == nil {
		return
	}
	killMarked(g.id)
	_, _ = g.pipe.WriteString("done\n")
	g.pipe.Close()
	_ = g.shell.Wait() // Its status says nothing about the commands.
	g.shell = nil
}
