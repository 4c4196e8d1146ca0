// Package testenv starts the real servers that tests and benchmarks talk to, on
// loopback and with fresh keys, and a relay that makes the network slow or bad.
// It changes nothing on the machine outside temporary directories.
package testenv

import (
	"io"
	"os"
	"testing"
)

// Integration skips t unless DROVER_INTEGRATION=1. A test that goes on must
// fail, not skip, if it lacks root or a program.
func Integration(t testing.TB) {
	t.Helper()
	if os.Getenv("DROVER_INTEGRATION") != "1" {
		t.Skip("needs root or other programs; set DROVER_INTEGRATION=1")
	}
}

// Ansible returns the prefix of the reference, ansible-core 2.20, for an integration test.
func Ansible(t testing.TB) string {
	t.Helper()
	Integration(t)
	prefix := os.Getenv("DROVER_ANSIBLE")
	if prefix == "" {
		t.Fatal("set DROVER_ANSIBLE to the prefix of ansible-core 2.20")
	}
	return prefix
}

// NewestSSH returns the path of OpenSSH 10.5's client, for an integration test. The system's is older.
func NewestSSH(t testing.TB) string {
	t.Helper()
	Integration(t)
	prefix := os.Getenv("DROVER_OPENSSH")
	if prefix == "" {
		t.Fatal("set DROVER_OPENSSH to the prefix of OpenSSH 10.5")
	}
	return prefix + "/bin/ssh"
}

// keep fails t if a fixture did not start, and closes it with t otherwise.
func keep[T io.Closer](t testing.TB, fixture T, err error) T {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := fixture.Close(); err != nil {
			t.Error(err)
		}
	})
	return fixture
}

// SSHD is [StartSSHD] for an integration test, which it closes the server with.
func SSHD(t testing.TB, options Options) *Server {
	t.Helper()
	Integration(t)
	s, err := StartSSHD(options)
	return keep(t, s, err)
}

// NewRelay is [StartRelay] for a test, which it closes the relay with.
func NewRelay(t testing.TB, target string) *Relay {
	t.Helper()
	r, err := StartRelay(target)
	return keep(t, r, err)
}
