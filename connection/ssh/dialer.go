// Package ssh reaches targets over SSH, with a client of its own or through the user's ssh program.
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
	"github.com/drover/drover/internal/safety/secret"
)

// Dialer logs in to one host. For each setting the first source wins: the
// field, Options, Args, then the configuration files.
//
// Unless it has a Program, its connections are [connection.NetDialer]s and [connection.Transferer]s.
type Dialer struct {
	// Host is a name, an address or an alias from the configuration. It may start with "user@".
	Host string
	// Port is the server's port.
	Port int
	// User is the account to log in to.
	User string

	// Password is offered once, by the password or the keyboard-interactive method.
	Password string `secret:"true"`
	// PasswordSecret, if not nil, gives the password when Password is empty.
	PasswordSecret *connection.Secret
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
	// With Program, it is also the PIN of a PKCS11Provider's token.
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

	// Program, if not empty, is an OpenSSH client that does the logging in, such as "ssh". It
	// reaches the servers that the built-in client cannot, like those that take only Kerberos.
	// It cannot be combined with Challenge, Keys, Signers, HostKeys, Via or Net.
	Program string

	// ConnectTimeout bounds connecting, up to the point where the server shows its key.
	// As with ssh, authentication does not count. The default is 10 seconds.
	ConnectTimeout time.Duration
	// Retries is how many more times a login that fails is tried, after pauses of 0, 1, 3, 7, 15
	// and then 30 seconds. One that failed for a host key, a password or a setting is not.
	Retries int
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

	// Warn, if not nil, is told of what does not stop a dial, such as an
	// unknown option in a file. It may be called concurrently.
	Warn func(message string)

	hops int // ProxyJumps that lead here
}

// Dial implements [connection.Dialer]. Its errors, but for ctx's, wrap [connection.ErrUnreachable].
func (d Dialer) Dial(ctx context.Context) (connection.Connection, error) {
	c, err := contain.Value(func() (connection.Connection, error) { return d.dial(ctx) })
	if err == nil {
		return c, nil
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if _, unsupported := errors.AsType[sshconfig.UnsupportedError](err); unsupported {
		err = pointToProgram(err, d.hops > 0)
	}
	return nil, shell.Unreachable(err)
}

func (d Dialer) dial(ctx context.Context) (connection.Connection, error) {
	if d.Password == "" && d.PasswordSecret != nil {
		var err error
		d.Password, err = d.PasswordSecret.Value(secret.Anywhere(ctx))
		if err != nil {
			return nil, err
		}
	}
	switch {
	case d.Host == "":
		return nil, errors.New("the ssh dialer has no Host")
	case d.ConnectTimeout < 0 || d.KeepAliveMisses < 0 || d.MaxSessions < 0 || d.Retries < 0:
		return nil, errors.New("the ssh dialer's ConnectTimeout, KeepAliveMisses, MaxSessions and Retries cannot be negative")
	case d.Program != "":
		return d.dialProgram(ctx)
	}
	a, err := d.resolve(ctx)
	if err != nil {
		return nil, err
	}
	c, err := retry(ctx, d.Retries, a.connect)
	if err != nil {
		return nil, fmt.Errorf("ssh to %s@%s: %w", a.config.User(), a.address(), err)
	}
	return c, nil
}

// pointToProgram adds the way out to an error that the built-in client alone may have.
// A ProxyJump's hop leaves that to the host behind it, and a Via has said it already.
func pointToProgram(err error, hop bool) error {
	const advice = `OpenSSH's own client may get in: set ssh.Dialer.Program, or ansible_ssh_executable, to its path`
	if hop || strings.Contains(err.Error(), advice) {
		return err
	}
	return fmt.Errorf("%w. %s", err, advice)
}

// resolve gathers the settings from all their sources.
func (d Dialer) resolve(ctx context.Context) (*attempt, error) {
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
	if d.Net != nil || d.Via != nil {
		config.Set("ProxyCommand", "-") // It is never run, and keeps the name from being looked up here.
	}
	if err := config.Load(ctx); err != nil {
		return nil, err
	}
	forwards, err := config.Forwards()
	return &attempt{Dialer: d, config: config, forwards: forwards}, err
}

// account returns the user, if d names one, and the host.
func (d Dialer) account() (user, host string) {
	at := strings.LastIndexByte(d.Host, '@')
	return cmp.Or(d.User, d.Host[:max(at, 0)]), strings.Trim(d.Host[at+1:], "[]")
}

// fields returns the settings that d's own fields make.
func (d Dialer) fields() *sshconfig.Config {
	user, host := d.account()
	config := &sshconfig.Config{Alias: host, Warn: d.Warn}
	config.Set("User", user)
	for _, path := range d.KeyFiles {
		config.Set("IdentityFile", sshconfig.Literal(path))
	}
	config.Set("UserKnownHostsFile", sshconfig.Literal(d.KnownHostsFile))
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
