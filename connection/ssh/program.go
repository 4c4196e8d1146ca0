package ssh

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/internal/lane"
	"github.com/drover/drover/connection/ssh/internal/sshconfig"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/posix/shell"
)

// A programConn is one login by the user's ssh. The first process logs in and stays as
// the control master, and each shell is one more that runs over it. The master's own
// session waits for the end of its input, so the login does not outlive this program.
type programConn struct {
	commandLine
	dir     string // holds the control socket
	master  *shell.Process
	said    *stderr
	quit    chan struct{} // closed by hangUp
	ended   chan struct{} // closed once the master has
	shells  *shell.Client
	closing sync.Once
}

func (d Dialer) dialProgram(ctx context.Context) (connection.Connection, error) {
	if err := d.checkForProgram(); err != nil {
		return nil, err
	}
	c, err := retry(ctx, d.Retries, func(ctx context.Context) (*programConn, error) { return outlastDrops(ctx, d.startMaster) })
	if err != nil {
		return nil, fmt.Errorf("%s to %s: %w", d.Program, strings.TrimPrefix(d.String(), "ssh "), err)
	}
	return c, nil
}

func (d Dialer) startMaster(ctx context.Context) (*programConn, error) {
	leave, err := lane.Enter(ctx, laneHold) // Its configuration may name a bastion.
	if err != nil {
		return nil, err
	}
	defer leave()
	dir, err := socketDir()
	if err != nil {
		return nil, err
	}
	c := &programConn{commandLine: d.commandLine(), dir: dir, quit: make(chan struct{}), ended: make(chan struct{})}
	// A master of this login's in a place that others know would end their commands when it ends.
	if !d.namesControlPath() || !c.findsMaster(ctx) {
		c.flags = append(c.flags, "-S", sshconfig.Literal(filepath.Join(dir, "s"))) // It beats every ControlPath.
	}
	if err := c.logIn(ctx, d); err != nil {
		os.RemoveAll(dir)
		return nil, err
	}
	// The master's session counts toward the server's limit.
	limit := max(cmp.Or(d.MaxSessions, defaultMaxSessions)-1, 1)
	c.shells = shell.New(shell.Config{Open: c.open, OpenTerminal: c.openTerminal, Limit: limit, Err: c.err, UserShell: true})
	return c, nil
}

// findsMaster reports whether a control master is running where the user's flags say.
func (l commandLine) findsMaster(ctx context.Context) bool {
	cmd := exec.CommandContext(ctx, l.program, slices.Concat(l.flags, []string{"-O", "check", l.host})...)
	cmd.Cancel = func() error { return shell.KillTree(cmd.Process) }
	return cmd.Run() == nil
}

// socketDir makes a private folder with a path short enough for a socket.
func socketDir() (string, error) {
	parent := os.TempDir()
	if len(parent) > 60 {
		parent = "/tmp"
	}
	return os.MkdirTemp(parent, "drover-ssh-")
}

func (c *programConn) logIn(ctx context.Context, d Dialer) error {
	secrets, err := newAskpass(d.Password, d.Passphrase)
	if err != nil {
		return fmt.Errorf("handing over the password: %w", err)
	}
	defer secrets.close()
	cmd := c.command(c.ofMaster, "-T", sshconfig.Command)
	cmd.Env = append(os.Environ(), secrets.env...)
	if c.master, err = shell.StartProcess(cmd); err != nil {
		return finalError{err}
	}
	c.said = listen(c.master.Stderr)
	greeting := rand.Text()
	// The shell's own read would give up after $TMOUT.
	handOver(c.master.Stdin, []string{"/bin/sh", "-c", "echo " + greeting + "; exec cat"})
	greeted := make(chan struct{})
	go c.watch(cmd, greeting, greeted)
	select {
	case <-greeted:
		return nil
	case <-ctx.Done():
		_ = shell.KillTree(cmd.Process) // It may have ended.
		c.hangUp()
		return ctx.Err()
	case <-c.ended:
	}
	complaint := c.said.complaint()
	err = errors.New(cmp.Or(complaint, "it ended without a message"))
	switch {
	case secrets.answered(), incurable.MatchString(complaint):
		return finalError{err}
	case complaint == "":
		return unexplainedDrop(ctx, err)
	}
	return markDrop(ctx, err)
}

// watch reads the master's output, where a startup file's may precede the greeting, until the login ends.
func (c *programConn) watch(cmd *exec.Cmd, greeting string, greeted chan<- struct{}) {
	defer close(c.ended)
	lines := bufio.NewReader(c.master.Stdout)
	loggedIn := false
	var err error
	for err == nil || errors.Is(err, bufio.ErrBufferFull) {
		var line []byte
		line, err = lines.ReadSlice('\n')
		if !loggedIn && strings.Contains(string(line), greeting) {
			loggedIn = true
			close(greeted)
		}
	}
	c.master.Stdin.Close()
	if loggedIn {
		// A server may end a session that idles. The master then stays for as long as it has others.
		select {
		case <-c.master.Exited:
		case <-c.quit:
		}
	}
	c.said.await(errors.Is(err, io.EOF))
	dismiss(cmd, c.master, time.Second)
}

// hangUp ends the master, which has a second to tell the server, and waits for that. It is called once.
func (c *programConn) hangUp() {
	close(c.quit)
	c.master.Stdout.(io.Closer).Close()
	<-c.ended
}

func (c *programConn) err() error {
	select {
	case <-c.ended:
		return errors.New(cmp.Or(c.said.complaint(), "the connection is closed"))
	default:
		return nil
	}
}

func (c *programConn) open(_ context.Context, argv []string) (*shell.Stream, error) {
	stream, err := c.start(c.command(c.ofSession, "-T", sshconfig.Command))
	if err == nil {
		handOver(stream.Stdin, argv)
	}
	return stream, err
}

func (c *programConn) openTerminal(_ context.Context, argv []string) (*shell.Stream, error) {
	return c.start(c.command(slices.Concat(c.ofSession, []string{"-o", "EscapeChar=none"}), "-tt", quote.Words(argv...)))
}

func (c *programConn) start(cmd *exec.Cmd) (*shell.Stream, error) {
	p, err := shell.StartProcess(cmd)
	if err != nil {
		return nil, shell.NotStarted(fmt.Errorf("cannot start a shell: %w", err))
	}
	return &p.Stream, nil
}

func (c *programConn) Shells() *shell.Client { return c.shells }

func (c *programConn) Exec(ctx context.Context, cmd *connection.Cmd) (connection.Exit, error) {
	code, err := c.shells.Exec(ctx, (*shell.Cmd)(cmd))
	return connection.Exit{Code: code}, err
}

func (c *programConn) Close() (err error) {
	c.closing.Do(func() {
		// On a silent link, the shells end only once the master has.
		var both sync.WaitGroup
		both.Go(c.shells.Close)
		both.Go(c.hangUp)
		both.Wait()
		err = os.RemoveAll(c.dir)
	})
	return err
}
