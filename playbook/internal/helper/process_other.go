//go:build !unix

package helper

import (
	"errors"
	"net"
	"os"
	"syscall"
)

func socketPair() (*net.UnixConn, *os.File, error) {
	return nil, nil, errors.New("ansible-core does not run on this kind of controller")
}

func (*process) sendFile(*os.File)     {}
func ownSession() *syscall.SysProcAttr { return nil }
func askForStack(*os.Process)          {}
func killGroup(int)                    {}
