//go:build !unix

package ssh

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
)

func makePipe(string) error { return errors.ErrUnsupported }

func signalHangUp(p *os.Process) { _ = p.Kill() } // It may have ended.

func receiveConn(context.Context, *exec.Cmd) (net.Conn, error) {
	return nil, errors.New("ProxyUseFdpass needs a Unix controller")
}
