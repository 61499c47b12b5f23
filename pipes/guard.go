package pipes

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
)

// A Guard sees to it that no command outlives its caller, even one that is killed
// outright. It is a shell that waits on a pipe, and kills the process groups it was
// last told of when the pipe closes. The zero value is ready, and starts with the
// first command.
type Guard struct {
	mu     sync.Mutex
	id     string
	shell  *exec.Cmd
	pipe   *os.File
	groups map[int]bool
}

// After the groups, the script kills whatever carries the guard's mark, unless the
// caller took its leave and so does that itself.
const guardScript = `while read -r line; do groups=$line; done
[ "$groups" = done ] && exit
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
		g.shell, g.pipe, g.groups = shell, w, map[int]bool{}
	}
	return g.id + "-" + rand.Text(), nil
}

func (g *Guard) watch(group int, running bool) {
	if g == nil {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.groups[group] = true; !running {
		delete(g.groups, group)
	}
	var line []byte
	for group := range g.groups {
		line = append(strconv.AppendInt(line, int64(group), 10), ' ')
	}
	_, _ = g.pipe.Write(append(line, '\n')) // Commands can run without their guard.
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
