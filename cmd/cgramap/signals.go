// This file is what Ctrl-C and its like do while a command has something to put in order.

package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// signalled is the cause of work that a signal has ended.
type signalled struct{ syscall.Signal }

func (s signalled) Error() string { return s.String() }

// exitCode is the one that a shell reports for a process that dies of the signal.
func (s signalled) exitCode() int { return 128 + int(s.Signal) }

// onSignal calls react for the first request to end the process, or the first of more signals. stop waits for it to return.
func onSignal(react func(signalled), more ...os.Signal) (stop func()) {
	caught, done := make(chan os.Signal, 1), make(chan struct{})
	signal.Notify(caught, append(more, os.Interrupt, syscall.SIGTERM)...)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(caught, syscall.SIGHUP)
	}
	go func() {
		defer close(done)
		if number, arrived := (<-caught).(syscall.Signal); arrived {
			react(signalled{number})
		}
	}()
	return func() {
		signal.Stop(caught)
		close(caught)
		<-done
	}
}

// untilSignalled returns a context that a signal ends in place of the process, with a signalled as its cause.
func untilSignalled(ctx context.Context) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	stopListening := onSignal(func(cause signalled) { cancel(cause) })
	return ctx, func() {
		stopListening()
		cancel(nil)
	}
}
