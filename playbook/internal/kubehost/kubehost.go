// Package kubehost runs kubectl on the controller with settings that must stay off its
// command line, which every user can read. They go in its environment and in private files.
package kubehost

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/shell"
)

// userName is the kubeconfig user that holds Token and Password.
const userName = "drover-given-credentials"

// Dialer is the Via of a container.Dialer for kubectl, which must have [Dialer.Flags].
// The files last until its connection is closed.
type Dialer struct {
	// File names the kubeconfig, or else Text is one. With neither, kubectl looks where it always does.
	File string
	Text string `secret:"true"`
	// Token and Password replace the credentials of the kubeconfig's user.
	Token    string `secret:"true"`
	Password string `secret:"true"`
	// Env has more of kubectl's environment, as NAME=value.
	Env []string `secret:"true"`
	// HasServer says that a flag names the API server.
	HasServer bool
}

// IsNeeded reports whether d holds more than Flags can say.
func (d Dialer) IsNeeded() bool { return d.hasCredentials() || d.Text != "" || len(d.Env) > 0 }

func (d Dialer) hasCredentials() bool { return d.Token != "" || d.Password != "" }

// Flags returns those that make kubectl use d's settings.
func (d Dialer) Flags() []string {
	switch {
	case d.hasCredentials():
		// With --kubeconfig, kubectl would read no second file.
		return []string{"--user=" + userName}
	case d.File != "":
		return []string{"--kubeconfig=" + d.File}
	}
	return nil
}

// Dial implements [connection.Dialer].
func (d Dialer) Dial(context.Context) (connection.Connection, error) {
	dir, err := os.MkdirTemp("", "drover-kubectl-")
	if err != nil {
		return nil, err
	}
	c := &conn{dir: dir, env: append(os.Environ(), d.Env...)}
	if err := c.configure(d); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	c.shells = shell.New(shell.Config{Open: c.open})
	return c, nil
}

type conn struct {
	dir    string
	env    []string // the last value of a name counts
	shells *shell.Client
}

// configure writes d's files, and lists them in KUBECONFIG with those that kubectl would read anyway.
func (c *conn) configure(d Dialer) error {
	if d.Text == "" && !d.hasCredentials() {
		return nil
	}
	files, err := c.clusterFiles(d)
	if err != nil {
		return err
	}
	if d.hasCredentials() {
		user := map[string]any{"name": userName, "user": map[string]string{"token": d.Token, "password": d.Password}}
		text, _ := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "Config", "users": []any{user}}) // Strings always encode.
		file := filepath.Join(c.dir, "credentials")
		if err := os.WriteFile(file, text, 0o600); err != nil {
			return err
		}
		files = append(files, file)
	}
	// kubectl would pass over both halves of such a name.
	const separator = string(os.PathListSeparator)
	if i := slices.IndexFunc(files, func(file string) bool { return strings.Contains(file, separator) }); i >= 0 {
		return fmt.Errorf("KUBECONFIG cannot list %s, whose name has a %q", files[i], separator)
	}
	c.env = append(c.env, "KUBECONFIG="+strings.Join(files, separator))
	return nil
}

// clusterFiles returns the files that describe the cluster. kubectl passes over a
// missing one in KUBECONFIG, and in a pod it then uses that pod's cluster and account.
func (c *conn) clusterFiles(d Dialer) ([]string, error) {
	if d.Text != "" {
		file := filepath.Join(c.dir, "config")
		return []string{file}, os.WriteFile(file, []byte(d.Text), 0o600)
	}
	if d.File != "" {
		_, err := os.Stat(d.File)
		return []string{d.File}, err
	}
	files := filepath.SplitList(cmp.Or(c.getenv("KUBECONFIG"), filepath.Join(c.getenv("HOME"), ".kube", "config")))
	if !d.HasServer && !slices.ContainsFunc(files, exists) {
		return nil, errors.New("a token or password needs a kubeconfig, or ansible_kubectl_host, to say which cluster it is for")
	}
	return files, nil
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

func (c *conn) getenv(name string) string {
	for _, assignment := range slices.Backward(c.env) {
		if text, found := strings.CutPrefix(assignment, name+"="); found {
			return text
		}
	}
	return ""
}

func (c *conn) open(_ context.Context, argv []string) (*shell.Stream, error) {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = c.env
	p, err := shell.StartProcess(cmd)
	if err != nil {
		return nil, shell.NotStarted(fmt.Errorf("cannot start a shell: %w", err))
	}
	return &p.Stream, nil
}

// Shells lets the container's layer start kubectl directly.
func (c *conn) Shells() *shell.Client { return c.shells }

func (c *conn) Exec(ctx context.Context, cmd *connection.Cmd) (connection.Exit, error) {
	code, err := c.shells.Exec(ctx, (*shell.Cmd)(cmd))
	return connection.Exit{Code: code}, err
}

func (c *conn) Close() error {
	c.shells.Close()
	return os.RemoveAll(c.dir)
}
