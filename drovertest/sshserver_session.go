package drovertest

import (
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"

	"github.com/pkg/sftp"
	gossh "golang.org/x/crypto/ssh"

	"github.com/drover/drover/internal/posix/shell"
)

// session serves one command or SFTP, until the client closes the channel.
func (s *SSHServer) session(request gossh.NewChannel) {
	ch, requests, err := request.Accept()
	if err != nil {
		return
	}
	var stop func()
	for r := range requests {
		var payload struct{ Text string }
		idle := stop == nil && gossh.Unmarshal(r.Payload, &payload) == nil
		var serve func()
		switch {
		case idle && r.Type == "exec":
			serve, stop = s.command(ch, payload.Text)
		case idle && r.Type == "subsystem" && payload.Text == "sftp":
			serve = s.sftp(ch)
			stop = func() {}
		}
		_ = r.Reply(serve != nil, nil)
		if serve != nil {
			s.work.Go(func() { serve(); ch.Close() })
		}
	}
	if stop != nil {
		stop()
	}
}

func (s *SSHServer) sftp(ch gossh.Channel) func() {
	return func() {
		if server, err := sftp.NewServer(ch, sftp.WithServerWorkingDirectory(s.Home)); err == nil {
			_ = server.Serve() // It ends when the client hangs up.
		}
	}
}

// command starts text. As with sshd, a hang-up closes its streams and sends no signal.
func (s *SSHServer) command(ch gossh.Channel, text string) (serve, stop func()) {
	cmd := exec.Command("/bin/sh", "-c", text)
	cmd.Dir = s.Home
	cmd.Env = []string{"HOME=" + s.Home, "SHELL=/bin/sh"}
	for _, name := range []string{"PATH", "USER", "LOGNAME", "LANG", "LC_ALL", "TMPDIR"} {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	p, err := shell.StartProcess(cmd)
	if err != nil {
		return func() { _, _ = io.WriteString(ch.Stderr(), err.Error()+"\n") }, func() {}
	}
	s.work.Go(func() { _, _ = io.Copy(p.Stdin, ch); p.Stdin.Close() })
	return func() {
		var outputs sync.WaitGroup
		outputs.Go(func() { _, _ = io.Copy(ch.Stderr(), p.Stderr) })
		_, _ = io.Copy(ch, p.Stdout)
		outputs.Wait()
		<-p.Exited
		_ = ch.CloseWrite()
		_, _ = ch.SendRequest("exit-status", false, gossh.Marshal(struct{ Code uint32 }{exitStatus(cmd.ProcessState)}))
	}, p.Close
}

func exitStatus(state *os.ProcessState) uint32 {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + uint32(status.Signal())
	}
	return uint32(state.ExitCode())
}

// forward joins a channel to a port on loopback.
func (s *SSHServer) forward(request gossh.NewChannel) {
	var to struct {
		Host       string
		Port       uint32
		Origin     string
		OriginPort uint32
	}
	if gossh.Unmarshal(request.ExtraData(), &to) != nil || to.Host != "localhost" && !net.ParseIP(to.Host).IsLoopback() {
		_ = request.Reject(gossh.Prohibited, "only loopback is allowed")
		return
	}
	c, err := net.Dial("tcp", net.JoinHostPort(to.Host, strconv.Itoa(int(to.Port))))
	if err != nil {
		_ = request.Reject(gossh.ConnectionFailed, err.Error())
		return
	}
	defer c.Close()
	ch, requests, err := request.Accept()
	if err != nil {
		return
	}
	s.work.Go(func() { _, _ = io.Copy(c, ch); _ = c.(*net.TCPConn).CloseWrite() })
	s.work.Go(func() { _, _ = io.Copy(ch, c); ch.Close() })
	gossh.DiscardRequests(requests)
}
