//go:build unix

package ssh

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/drover/drover/internal/posix/shell"
)

func makePipe(path string) error { return unix.Mkfifo(path, 0o600) }

// signalHangUp sends SIGHUP to the process group that p leads.
func signalHangUp(p *os.Process) { _ = unix.Kill(-p.Pid, unix.SIGHUP) } // It may have ended.

// receiveConn runs a ProxyCommand that connects, passes the socket over its output and ends, as ProxyUseFdpass says.
func receiveConn(ctx context.Context, cmd *exec.Cmd) (net.Conn, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer ours.Close()
	var said bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs, theirs, &said
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = 100 * time.Millisecond // A child that it leaves may hold its stderr.
	err = shell.Start(cmd)
	theirs.Close()
	if err != nil {
		return nil, fmt.Errorf("ProxyCommand: %w", err)
	}
	stop := context.AfterFunc(ctx, func() {
		ours.Close()
		_ = shell.KillTree(cmd.Process) // It may have ended.
	})
	defer stop()
	socket, err := receiveFile(ours)
	ours.Close()
	_ = cmd.Wait() // What counts is whether it passed a socket.
	if err != nil {
		return nil, proxyFailure(ctx, cmp.Or(shell.Printable(said.String()), err.Error()))
	}
	// It stays a file, since package net refuses such families as vsock.
	return streamConn{socket, socket, func() { socket.Close() }}, nil
}

func socketPair() (ours *net.UnixConn, theirs *os.File, _ error) {
	syscall.ForkLock.RLock() // Not every system can set the flag as it makes them.
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err == nil {
		unix.CloseOnExec(pair[0])
		unix.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	near := os.NewFile(uintptr(pair[0]), "proxy")
	defer near.Close()
	theirs = os.NewFile(uintptr(pair[1]), "proxy")
	c, err := net.FileConn(near)
	if err != nil {
		theirs.Close()
		return nil, nil, err
	}
	return c.(*net.UnixConn), theirs, nil
}

func receiveFile(c *net.UnixConn) (*os.File, error) {
	control := make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := c.ReadMsgUnix(make([]byte, 1), control)
	messages, _ := unix.ParseSocketControlMessage(control[:max(n, 0)])
	if err != nil || len(messages) == 0 {
		return nil, errors.New("it passed no connection")
	}
	descriptors, err := unix.ParseUnixRights(&messages[0])
	if err != nil || len(descriptors) == 0 {
		return nil, errors.New("it passed no connection")
	}
	// Closing ends a Read only on a file that does not block.
	if err := unix.SetNonblock(descriptors[0], true); err != nil {
		unix.Close(descriptors[0])
		return nil, err
	}
	return os.NewFile(uintptr(descriptors[0]), "ProxyCommand's connection"), nil
}
