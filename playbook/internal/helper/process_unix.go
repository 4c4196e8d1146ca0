//go:build unix

package helper

import (
	"net"
	"os"
	"syscall"
	"time"
)

func socketPair() (ours *net.UnixConn, theirs *os.File, err error) {
	// The lock keeps a program that is started meanwhile from inheriting them.
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	file := os.NewFile(uintptr(pair[0]), "python")
	defer file.Close()
	theirs = os.NewFile(uintptr(pair[1]), "drover")
	conn, err := net.FileConn(file)
	if err != nil {
		theirs.Close()
		return nil, nil, err
	}
	return conn.(*net.UnixConn), theirs, nil
}

// sendFile passes a descriptor. If that fails, so does the request after it.
func (p *process) sendFile(f *os.File) {
	_ = p.conn.SetDeadline(time.Time{}) // That of the last request may be long past.
	_, _, _ = p.conn.WriteMsgUnix([]byte{0}, syscall.UnixRights(int(f.Fd())), nil)
}

func ownSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// askForStack has a process write where it is, and end.
func askForStack(p *os.Process) { _ = p.Signal(syscall.SIGUSR1) }

func killGroup(leader int) { _ = syscall.Kill(-leader, syscall.SIGKILL) }
