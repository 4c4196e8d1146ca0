package ssh

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
)

// askpassScript answers ssh's prompts from named pipes beside it, each once, so that a secret
// is in no file, argument or variable. A server's own question, which ssh starts with "(user@host)",
// is taken for one about the password. Any other, such as about a new host key, gets no answer.
const askpassScript = `#!/bin/sh
case $1 in
*'(yes/no'*) exit 1 ;;
'Enter passphrase'* | "Enter PIN for '"*) pipe=${0%/*}/passphrase ;;
*[Pp]assword* | '('*@*') '*) pipe=${0%/*}/password ;;
*) exit 1 ;;
esac
[ -p "$pipe" ] && IFS= read -r secret <"$pipe" && rm "$pipe" && printf '%s\n' "$secret"
`

// proxyShellScript is what ssh takes for the user's shell. It keeps the host's password from a proxy, which may be another ssh.
const proxyShellScript = `#!/bin/sh
unset SSH_ASKPASS SSH_ASKPASS_REQUIRE
SHELL=$DROVER_SHELL
unset DROVER_SHELL
exec "$SHELL" "$@"
`

// An askpass hands a password and a passphrase to the ssh program.
type askpass struct {
	dir   string // holds the scripts and the pipes, until the login is over
	env   []string
	pipes []*os.File
}

func newAskpass(password, passphrase string) (*askpass, error) {
	if password == "" && passphrase == "" {
		return &askpass{}, nil
	}
	dir, err := installScripts()
	if err != nil {
		return nil, err
	}
	a := &askpass{dir: dir}
	a.env = []string{
		"SSH_ASKPASS=" + filepath.Join(dir, "askpass"), "SSH_ASKPASS_REQUIRE=force",
		"DISPLAY=" + cmp.Or(os.Getenv("DISPLAY"), ":"), // Before OpenSSH 8.4, only this makes it ask.
		"SHELL=" + filepath.Join(dir, "shell"), "DROVER_SHELL=" + cmp.Or(os.Getenv("SHELL"), "/bin/sh"),
	}
	err = errors.Join(a.fill(filepath.Join(dir, "password"), password), a.fill(filepath.Join(dir, "passphrase"), passphrase))
	if err != nil {
		a.close()
		return nil, err
	}
	return a, nil
}

// installScripts returns a new private folder that holds the scripts.
// Hardened systems let nothing run from the temporary one, so there are others to try.
func installScripts() (string, error) {
	var failures []error
	for _, parent := range []string{os.TempDir(), os.Getenv("XDG_RUNTIME_DIR"), os.Getenv("HOME")} {
		if parent == "" {
			continue
		}
		dir, err := os.MkdirTemp(parent, "drover-askpass-")
		if err != nil {
			failures = append(failures, err)
			continue
		}
		err = cmp.Or(writeScript(filepath.Join(dir, "askpass"), askpassScript), writeScript(filepath.Join(dir, "shell"), proxyShellScript))
		if err == nil {
			return dir, nil
		}
		os.RemoveAll(dir)
		failures = append(failures, err)
	}
	return "", fmt.Errorf("set TMPDIR to a folder from which a script may run: %w", errors.Join(failures...))
}

// fill makes a pipe, which holds secret while it is open.
func (a *askpass) fill(path, secret string) error {
	const maxSecret = 1023 // ssh reads no more, and a pipe takes this much unread.
	if secret == "" {
		return nil
	}
	if len(secret) > maxSecret {
		return errors.New("it is longer than ssh can read")
	}
	if err := makePipe(path); err != nil {
		return err
	}
	pipe, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	a.pipes = append(a.pipes, pipe)
	_, err = pipe.WriteString(secret + "\n")
	return err
}

// answered reports whether ssh has taken a secret.
func (a *askpass) answered() bool {
	return slices.ContainsFunc(a.pipes, func(pipe *os.File) bool {
		_, err := os.Stat(pipe.Name())
		return errors.Is(err, fs.ErrNotExist)
	})
}

func (a *askpass) close() {
	os.RemoveAll(a.dir) // First, since a script that opened a closed pipe would wait for ever.
	for _, pipe := range a.pipes {
		pipe.Close()
	}
}

// writeScript fails if the script cannot be run where it is.
func writeScript(path, text string) error {
	syscall.ForkLock.RLock() // A child that inherits the open file would keep it from being run.
	defer syscall.ForkLock.RUnlock()
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		return err
	}
	_, err := exec.LookPath(path)
	return err
}
