// Package proctree runs a command so that nothing that it starts outlives it,
// its context, or this process.
package proctree

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"sync"
	"time"
)

// pipeTimeout is how long Wait lets a child keep the pipes of a command that has exited.
const pipeTimeout = 2 * time.Second

// A Tree is a running command and its descendants.
type Tree struct {
	cmd     *exec.Cmd
	ctx     context.Context
	end     func() error
	unwatch func() bool
}

// Start starts cmd, whose pipes the caller may already have taken. The tree is
// ended when ctx is done. Call [Tree.Wait] in place of cmd.Wait.
func Start(ctx context.Context, cmd *exec.Cmd) (*Tree, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	cmd.WaitDelay = pipeTimeout
	end, err := start(cmd)
	if err != nil {
		return nil, err
	}
	t := &Tree{cmd: cmd, ctx: ctx, end: sync.OnceValue(func() error {
		_ = cmd.Process.Kill() // it may have exited
		if err := end(); err != nil {
			return fmt.Errorf("ending the processes of %s: %w", cmd.Path, err)
		}
		return nil
	})}
	t.unwatch = context.AfterFunc(ctx, func() { _ = t.end() }) // Wait reports the error
	return t, nil
}

// Run starts cmd and waits for it.
func Run(ctx context.Context, cmd *exec.Cmd) error {
	t, err := Start(ctx, cmd)
	if err != nil {
		return err
	}
	return t.Wait()
}

// Kill ends every process of the tree. Wait must still be called.
func (t *Tree) Kill() error { return t.end() }

// Wait waits for the command, then ends whatever it left running. It returns
// what cmd.Wait does, or the context's cause if that ended the command.
func (t *Tree) Wait() error {
	err := t.cmd.Wait()
	if errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	if !t.unwatch() && err != nil {
		err = context.Cause(t.ctx)
	}
	if left := t.end(); left != nil {
		return errors.Join(left, err)
	}
	return err
}
