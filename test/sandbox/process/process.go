// Package process runs the sandbox's child processes and finds ports for them.
package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// Spec describes a child process.
type Spec struct {
	// Name identifies the process in errors.
	Name string
	// Path is the program: a path, or a name to look up in PATH.
	Path string
	Args []string
	// Env holds KEY=value entries that are added to this process's environment.
	Env []string
	// LogFile receives standard output and error. It is appended to, and its directory is created.
	LogFile string
}

// Process is a child that was started.
type Process struct {
	spec Spec
	cmd  *exec.Cmd
	done chan struct{}
}

// Start runs a child in its own process group, so that a terminal's interrupt reaches only the parent.
// On Linux the kernel kills the child when the parent dies, however it dies.
func Start(spec Spec) (*Process, error) {
	if err := os.MkdirAll(filepath.Dir(spec.LogFile), 0o750); err != nil {
		return nil, fmt.Errorf("starting %s: %w", spec.Name, err)
	}
	log, err := os.OpenFile(spec.LogFile, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, fmt.Errorf("starting %s: %w", spec.Name, err)
	}
	defer func() { _ = log.Close() }()

	cmd := exec.Command(spec.Path, spec.Args...)
	cmd.Env = append(os.Environ(), spec.Env...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = childAttributes()
	p := &Process{spec: spec, cmd: cmd, done: make(chan struct{})}

	started := make(chan error)
	go func() {
		// The parent-death signal fires when the forking thread ends, so that thread must outlive the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.done)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // Err reads the outcome from cmd.ProcessState.
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("starting %s: %w", spec.Name, err)
	}
	return p, nil
}

// PID is the child's process ID.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Done is closed once the child has exited.
func (p *Process) Done() <-chan struct{} { return p.done }

// Err is nil while the child runs. Afterwards it tells how the child ended, with the end of its log.
func (p *Process) Err() error {
	select {
	case <-p.done:
		return fmt.Errorf("%s ended (%s); %s", p.spec.Name, p.cmd.ProcessState, p.logTail())
	default:
		return nil
	}
}

// Wait returns nil if the child runs to a successful end. It kills the child if ctx ends first.
func (p *Process) Wait(ctx context.Context) error {
	defer context.AfterFunc(ctx, p.Kill)()
	<-p.done
	if p.cmd.ProcessState.Success() {
		return nil
	}
	return p.Err()
}

// Kill sends SIGKILL and waits for the child to exit. It accepts a nil or finished Process.
func (p *Process) Kill() {
	if p == nil {
		return
	}
	_ = p.cmd.Process.Kill() // It fails only if the child is already gone.
	<-p.done
}

// Stop asks the child to exit, and kills it if it is still there after grace.
func (p *Process) Stop(grace time.Duration) {
	if p == nil {
		return
	}
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	select {
	case <-p.done:
	case <-time.After(grace):
		p.Kill()
	}
}

// WaitReady polls probe until it passes. It fails as soon as the child exits or ctx ends.
func (p *Process) WaitReady(ctx context.Context, probe Probe) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-p.done:
			cancel()
		case <-ctx.Done():
		}
	}()
	err := Poll(ctx, probe)
	if exit := p.Err(); exit != nil {
		return exit
	}
	if err != nil {
		return fmt.Errorf("%s did not become ready: %w; %s", p.spec.Name, err, p.logTail())
	}
	return nil
}

func (p *Process) logTail() string {
	const tailBytes = 2000
	log, err := os.Open(p.spec.LogFile)
	if err != nil {
		return "its log is unreadable: " + err.Error()
	}
	defer func() { _ = log.Close() }()
	_, _ = log.Seek(-tailBytes, io.SeekEnd) // A shorter log is read from its start.
	tail := make([]byte, tailBytes)
	n, err := io.ReadFull(log, tail)
	if n == 0 && errors.Is(err, io.EOF) {
		return p.spec.LogFile + " is empty"
	}
	return p.spec.LogFile + " ends with:\n" + strings.TrimSpace(string(tail[:n]))
}
