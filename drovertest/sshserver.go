package drovertest

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	gossh "golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/drover/drover/connection/ssh"
)

// An SSHServer is an SSH and SFTP server inside this process. It listens on
// loopback and admits only a key that it has just made. Its commands are real:
// they run in /bin/sh as the current user, who can reach more than Home.
type SSHServer struct {
	// Host and Port are where it listens.
	Host string
	Port int
	// User is the name to log in under.
	User string
	// Home is $HOME and the working directory of its commands.
	Home string
	// KeyFile holds the private key that logs in.
	KeyFile string
	// KnownHostsFile holds the server's own key.
	KnownHostsFile string

	listener net.Listener
	config   gossh.ServerConfig
	keyDir   string
	logins   atomic.Int64
	work     sync.WaitGroup

	mu     sync.Mutex
	conns  map[net.Conn]struct{}
	closed bool
}

// NewSSHServer starts a server whose commands run in home, which it creates if
// need be. The caller closes it.
func NewSSHServer(home string) (_ *SSHServer, err error) {
	s := &SSHServer{Host: "127.0.0.1", User: "drover", conns: map[net.Conn]struct{}{}}
	if err := s.listen(home); err != nil {
		return nil, fmt.Errorf("starting an SSH server: %w", err)
	}
	if err := s.makeKeys(); err != nil {
		s.Close()
		return nil, fmt.Errorf("starting an SSH server: %w", err)
	}
	s.work.Go(s.accept)
	return s, nil
}

func (s *SSHServer) listen(home string) (err error) {
	if err := os.MkdirAll(home, 0o700); err != nil {
		return err
	}
	if s.Home, err = filepath.Abs(home); err != nil {
		return err
	}
	if s.listener, err = net.Listen("tcp", s.Host+":0"); err != nil {
		return err
	}
	s.Port = s.listener.Addr().(*net.TCPAddr).Port
	return nil
}

func (s *SSHServer) makeKeys() (err error) {
	if s.keyDir, err = os.MkdirTemp("", "drover-sshd-"); err != nil {
		return err
	}
	s.KeyFile = filepath.Join(s.keyDir, "id_ed25519")
	s.KnownHostsFile = filepath.Join(s.keyDir, "known_hosts")
	host, _, hostErr := newSSHKey()
	user, private, userErr := newSSHKey()
	if err := errors.Join(hostErr, userErr); err != nil {
		return err
	}
	s.config.AddHostKey(host)
	s.config.PublicKeyCallback = func(c gossh.ConnMetadata, key gossh.PublicKey) (*gossh.Permissions, error) {
		if c.User() != s.User || !bytes.Equal(key.Marshal(), user.PublicKey().Marshal()) {
			return nil, errors.New("unknown user or key")
		}
		return nil, nil
	}
	s.config.AuthLogCallback = func(_ gossh.ConnMetadata, _ string, err error) {
		if err == nil {
			s.logins.Add(1)
		}
	}
	known := knownhosts.Line([]string{s.Addr()}, host.PublicKey()) + "\n"
	return errors.Join(os.WriteFile(s.KeyFile, private, 0o600), os.WriteFile(s.KnownHostsFile, []byte(known), 0o600))
}

func newSSHKey() (_ gossh.Signer, pemText []byte, _ error) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, nil, err
	}
	block, err := gossh.MarshalPrivateKey(key, "")
	if err != nil {
		return nil, nil, err
	}
	signer, err := gossh.NewSignerFromKey(key)
	return signer, pem.EncodeToMemory(block), err
}

// Addr returns the server's address as host:port.
func (s *SSHServer) Addr() string { return s.listener.Addr().String() }

// Dialer returns a Dialer for s that uses neither the user's configuration nor an agent.
func (s *SSHServer) Dialer() ssh.Dialer {
	return ssh.Dialer{
		Host: s.Host, Port: s.Port, User: s.User, KeyFiles: []string{s.KeyFile}, KnownHostsFile: s.KnownHostsFile,
		ConfigFile: "none", Options: []string{"IdentityAgent=none"},
	}
}

// Logins returns how many times a client has logged in.
func (s *SSHServer) Logins() int { return int(s.logins.Load()) }

// Disconnect cuts every connection, as a failing network would. The server goes on listening.
func (s *SSHServer) Disconnect() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.conns {
		c.Close()
	}
}

// Close stops the server, waits for its sessions and removes its keys. It leaves Home.
func (s *SSHServer) Close() error {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.listener.Close()
	s.Disconnect()
	s.work.Wait()
	return os.RemoveAll(s.keyDir)
}

func (s *SSHServer) accept() {
	for {
		c, err := s.listener.Accept()
		if err != nil {
			return
		}
		s.mu.Lock()
		s.conns[c] = struct{}{}
		if s.closed {
			c.Close()
		}
		s.mu.Unlock()
		s.work.Go(func() {
			s.serve(c)
			c.Close()
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.conns, c)
		})
	}
}

func (s *SSHServer) serve(c net.Conn) {
	_, channels, requests, err := gossh.NewServerConn(c, &s.config)
	if err != nil {
		return
	}
	s.work.Go(func() { gossh.DiscardRequests(requests) })
	for request := range channels {
		switch request.ChannelType() {
		case "session":
			s.work.Go(func() { s.session(request) })
		case "direct-tcpip":
			s.work.Go(func() { s.forward(request) })
		default:
			_ = request.Reject(gossh.UnknownChannelType, "not supported")
		}
	}
}
