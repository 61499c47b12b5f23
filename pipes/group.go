package pipes

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

// markVariable is inherited by a command's descendants, and finds those that have
// left its process groups.
const markVariable = "MRSTREAM_COMMAND_ID"

// maxLinkSize is for the pipes between stages, which gain nothing from more.
const maxLinkSize = 256 << 10

// A group is the processes of one command. Each stage leads a process group.
type group struct {
	stdin, stdout end
	stderr        *os.File
	stdinEnd      *os.File // the command's end, kept to see what it has not read
	mark          string
	guard         *Guard

	processes []*process
	exits     chan exit
	running   int
	peak      atomic.Int64
}

type process struct {
	stage
	*os.Process
	state  *os.ProcessState
	ended  bool
	killed bool // by us, so that its status says nothing
	// cutOff is set if the next stage had stopped reading by the time this one ended.
	cutOff bool
	// isGrep is set if its status 1 means only that nothing matched.
	isGrep bool
	// watched is set if its shell exits with [neverStarted] in place of a status 1 of its own.
	watched bool
}

type exit struct {
	process *process
	state   *os.ProcessState
	cutOff  bool
	isGrep  bool
}

func startGroup(command Command, options Options) (_ *group, err error) {
	if len(command.stages) == 0 {
		return nil, errors.New("the command is empty")
	}
	g := &group{guard: options.Guard, exits: make(chan exit, len(command.stages))}
	if g.mark, err = g.guard.newMark(); err != nil {
		return nil, err
	}
	var stderrEnd, input, output *os.File
	defer func() {
		stderrEnd.Close()
		if err != nil {
			g.kill(true)
			g.close()
		}
	}()
	if g.stdin, g.stdinEnd, err = newEnd(options.PipeSize, false); err != nil {
		return nil, err
	}
	if g.stderr, stderrEnd, err = newPipe(0); err != nil {
		return nil, err
	}
	env := command.environment(g.mark)
	input = g.stdinEnd
	for i, s := range command.stages {
		var next, link *os.File
		if i < len(command.stages)-1 {
			next, output, err = newPipe(min(options.PipeSize, maxLinkSize))
			link = output
		} else {
			g.stdout, output, err = newEnd(options.PipeSize, true)
		}
		if err == nil {
			err = g.start(command, s, link, &os.ProcAttr{
				Dir: command.Dir, Env: env, Files: []*os.File{input, output, stderrEnd},
				Sys: &syscall.SysProcAttr{Setpgid: true},
			})
			if err != nil || link == nil {
				output.Close()
			}
		}
		if input != g.stdinEnd {
			input.Close()
		}
		if input = next; err != nil {
			input.Close()
			return nil, err
		}
	}
	return g, nil
}

// start keeps link, the stage's end of its pipe to the next, open until the stage ends.
// The next cannot see the end of its input before then, so if it has gone, it went early.
func (g *group) start(command Command, s stage, link *os.File, attr *os.ProcAttr) (err error) {
	p := &process{stage: s}
	path, args := "", s.words
	switch {
	case s.plain && !command.mayBeFunction(s.words[0]):
		if path, err = command.find(s.words[0]); err != nil {
			return err
		}
	case namesGrep(s.words):
		p.watched = true
		path, args = command.shell(s.watchedText())
	default:
		path, args = command.shell(s.text)
	}
	p.Process, err = os.StartProcess(path, args, attr)
	if errors.Is(err, syscall.ENOEXEC) {
		// As in a shell, a file without a #! line is a shell script.
		shell, shellArgs := command.shell(`"$0" "$@"`)
		p.Process, err = os.StartProcess(shell, append(append(shellArgs, path), args[1:]...), attr)
	}
	if errors.Is(err, syscall.EAGAIN) {
		return fmt.Errorf("cannot start %s: no more processes are allowed (%w); raise ulimit -u or the container's limit, or lower --jobs", args[0], syscall.EAGAIN)
	}
	if errors.Is(err, syscall.E2BIG) {
		return fmt.Errorf("cannot start %s: its arguments or environment are too long (one variable may hold 128 KiB); pass large values in a file", args[0])
	}
	if err != nil {
		if cause := command.Check(); cause != nil {
			return cause
		}
		return fmt.Errorf("cannot start %s: %w", args[0], err)
	}
	g.guard.watch(p.Pid, true)
	g.processes = append(g.processes, p)
	g.running++
	go func() {
		state, _ := p.Wait() // Without a state the stage counts as failed.
		cutOff := false
		if link != nil {
			cutOff = hasNoReader(link)
			link.Close()
		}
		isGrep := state != nil && state.ExitCode() == 1 && namesGrep(s.words) && command.runsGrep(s.words, 0)
		g.exits <- exit{p, state, cutOff, isGrep}
	}()
	return nil
}

func hasNoReader(pipe *os.File) (gone bool) {
	control(pipe, func(fd int) {
		poll := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}
		for err := error(unix.EINTR); errors.Is(err, unix.EINTR); {
			_, err = unix.Poll(poll, 0)
		}
		gone = poll[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
	})
	return gone
}

func (g *group) record(e exit) {
	e.process.state, e.process.cutOff, e.process.isGrep, e.process.ended = e.state, e.cutOff, e.isGrep, true
	g.running--
}

// kill ends what is left of the command, and waits for its stages.
func (g *group) kill(thoroughly bool) {
	for len(g.exits) > 0 {
		g.record(<-g.exits)
	}
	for _, p := range g.processes {
		p.killed = !p.ended
		_ = unix.Kill(-p.Pid, unix.SIGKILL) // Usually no one is left.
		if p.killed {
			_ = p.Kill() // It may have changed its group.
		}
	}
	if thoroughly {
		killMarked(g.mark)
	}
	for g.running > 0 {
		g.record(<-g.exits)
	}
	for _, p := range g.processes {
		g.guard.watch(p.Pid, false)
	}
}

func (g *group) close() {
	for _, file := range []io.Closer{g.stdin, g.stdinEnd, g.stdout, g.stderr} {
		if file != nil {
			file.Close()
		}
	}
}

func (g *group) unreadInput() (n int) {
	control(g.stdinEnd, func(fd int) { n, _ = unix.IoctlGetInt(fd, ioctlBytesInPipe) })
	return n
}

func (g *group) usage() (result Result) {
	result.PeakMemory = g.peak.Load()
	for _, p := range g.processes {
		if p.state != nil {
			result.CPU += p.state.UserTime() + p.state.SystemTime()
			if usage, ok := p.state.SysUsage().(*syscall.Rusage); ok {
				result.PeakMemory = max(result.PeakMemory, finalPeak(usage))
			}
		}
	}
	return result
}
