package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// interrupted is the cause of a context that a signal has ended.
type interrupted syscall.Signal

func (i interrupted) Error() string { return "stopped by " + unix.SignalName(syscall.Signal(i)) }

// watchSignals ends the context at the first signal, and the process at a second Ctrl-C or Ctrl-\.
func watchSignals() (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // As under nohup.
		signal.Notify(signals, syscall.SIGHUP)
	}
	// Caught, so that a closed stdout is an error to clean up after. Ignoring it would
	// be inherited by scripts.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		for received := range signals {
			number := received.(syscall.Signal)
			if ctx.Err() != nil && (number == syscall.SIGINT || number == syscall.SIGQUIT) {
				os.Exit(exitSignals + int(number))
			}
			cancel(interrupted(number))
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		close(signals)
		cancel(nil)
	}
}
