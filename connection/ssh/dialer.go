// Package ssh reaches targets over SSH, without the ssh program.
//
// What a [Dialer] leaves unset comes from ~/.ssh/config, /etc/ssh/ssh_config and
// OpenSSH's defaults. A host key that is not known is refused.
package ssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/ssh/internal/sshconfig"
	"github.com/drover/drover/internal/posix/shell"
	"github.com/drover/drover/internal/safety/contain"
)

// Dialer logs in to one host. For each setting the first source wins: the
// field, Options, Args, then the configuration files.
//
// Its connections are [connection.NetDialer]s and [connection.Transferer]s.
type Dialer struct {
	// Host is a name, an address or an alias from the configuration. It may start with "user@".
	Host string
	// Port is the server's port.
	Port int
	// User is the account to log in to.
	User string

	// Password is offered once, by the password or the keyboard-interactive method.
	Password string `secret:"true"`
	// Challenge, if not nil, answers keyboard-interactive questions in place of Password.
	// Dialers share a Pool's login only if they hold the very same function value.
	Challenge ssh.KeyboardInteractiveChallenge
	// KeyFiles are private keys to try before the agent's. A certificate in a
	// file of the same name plus "-cert.pub" is offered too.
	KeyFiles []string
	// Keys are private keys in PEM form, tried before KeyFiles.
	Keys [][]byte `secret:"true"`
	// Signers are keys or certificates that are ready for use, tried first.
	Signers []ssh.Signer
	// Passphrase decrypts those of Keys and KeyFiles that need it. A decrypted key
	// is kept for a minute, for other logins with the same key and passphrase.
	Passphrase string `secret:"true"`
	// ForwardAgent lets the host use the local agent while the login lasts.
	ForwardAgent bool

	// KnownHostsFile replaces ~/.ssh/known_hosts.
	KnownHostsFile string
	// HostKeys, if not empty, are the only keys that the host may have, whatever
	// files and options say.
	HostKeys []ssh.PublicKey

	// Options are as for "ssh -o", such as "StrictHostKeyChecking=accept-new".
	// Those that mean nothing here, like ControlMaster, are accepted; one that
	// matters and is not implemented fails the dial.
	Options []string `secret:"true"`
	// Args are flags of the ssh command, one word each, such as {"-J", "bastion"}.
	Args []string `secret:"true"`
	// ConfigFile replaces the configuration files, as "ssh -F" does; "none" reads none.
	ConfigFile string

	// ConnectTimeout bounds connecting and logging in. The default is 10 seconds.
	ConnectTimeout time.Duration
	// KeepAlive is how long the link may be quiet before it is probed. The
	// default is 15 seconds; a negative value turns probes off.
	KeepAlive time.Duration
	// KeepAliveMisses is how many probes may go unanswered before the host is
	// unreachable. The default is 3.
	KeepAliveMisses int
	// MaxSessions is the most channels to keep open at once. The default is 10,
	// like sshd's. A server that allows fewer is coped with.
	MaxSessions int

	// Via, if not nil, is a bastion: its connection must be a
	// [connection.NetDialer], and a Pool shares it. It overrides ProxyJump and ProxyCommand.
	Via connection.Dialer
	// Net, if not nil, supplies the network connection, and overrides Via.
	Net connection.NetDialer

	// Warn, if not nil, is told of what does not stop a dial, such as a Match
	// block that cannot be evaluated. It may be called concurrently.
	Warn func(message string)

	hops int // ProxyJumps that lead here
}

// Dial implements [connection.Dialer]. Its errors, but for ctx's, wrap [connection.ErrUnreachable].
func (d Dialer) Dial(ctx context.Context) (connection.Connection, error) {
	config, err := contain.Value(func() (*sshconfig.Config, error) { return d.resolve(ctx) })
	if err != nil {
		return nil, shell.Unreachable(err)
	}
	a := &attempt{Dialer: d, config: config}
	c, err := contain.Value(func() (*conn, error) { return a.connect(ctx) })
	switch {
	case err == nil:
		return c, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	return nil, shell.Unreachable(fmt.Errorf("ssh to %s@%s: %w", config.User(), a.address(), err))
}

// resolve gathers the settings from all their sources.
func (d Dialer) resolve(ctx context.Context) (*sshconfig.Config, error) {
	if d.Host == "" {
		return nil, errors.New("the ssh dialer has no Host")
	}
	if d.ConnectTimeout < 0 || d.KeepAliveMisses < 0 || d.MaxSessions < 0 {
		return nil, errors.New("the ssh dialer's ConnectTimeout, KeepAliveMisses and MaxSessions cannot be negative")
	}
	config := d.fields()
	for _, option := range d.Options {
		if err := config.Option(option); err != nil {
			return nil, err
		}
	}
	if err := config.Args(d.Args); err != nil {
		return nil, err
	}
	config.File = cmp.Or(d.ConfigFile, config.File)
	return config, config.Load(ctx)
}

// fields returns the settings that d's own fields make.
func (d Dialer) fields() *sshconfig.Config {
	at := strings.LastIndexByte(d.Host, '@')
	config := &sshconfig.Config{Alias: strings.Trim(d.Host[at+1:], "[]"), Warn: d.Warn}
	config.Set("User", cmp.Or(d.User, d.Host[:max(at, 0)]))
	for _, path := range d.KeyFiles {
		config.Set("IdentityFile", strings.ReplaceAll(path, "%", "%%"))
	}
	config.Set("UserKnownHostsFile", strings.ReplaceAll(d.KnownHostsFile, "%", "%%"))
	for keyword, n := range map[string]int{"Port": d.Port, "ServerAliveCountMax": d.KeepAliveMisses} {
		if n != 0 {
			config.Set(keyword, strconv.Itoa(n))
		}
	}
	for keyword, t := range map[string]time.Duration{"ConnectTimeout": d.ConnectTimeout, "ServerAliveInterval": d.KeepAlive} {
		if t != 0 {
			config.Set(keyword, fmt.Sprintf("%dns", max(t, 0)))
		}
	}
	if d.ForwardAgent {
		config.Set("ForwardAgent", "yes")
	}
	return config
}

// FromClient returns a Dialer whose connections run over client, which the
// caller has logged in, keeps alive and closes. Closing one ends only its shells.
func FromClient(client *ssh.Client) connection.Dialer { return borrowedClient{client} }

type borrowedClient struct{ client *ssh.Client }

func (b borrowedClient) Dial(context.Context) (connection.Connection, error) {
	if b.client == nil {
		return nil, shell.Unreachable(errors.New("the ssh client is nil"))
	}
	return newConn(b.client, newWire(nil), defaultMaxSessions), nil
}
