package ssh

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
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
	env   []string
	pipes []*os.File
}

func newAskpass(dir, password, passphrase string) (*askpass, error) {
	a := &askpass{}
	if password == "" && passphrase == "" {
		return a, nil
	}
	answer, proxyShell := filepath.Join(dir, "askpass"), filepath.Join(dir, "shell")
	a.env = []string{
		"SSH_ASKPASS=" + answer, "SSH_ASKPASS_REQUIRE=force",
		"DISPLAY=" + cmp.Or(os.Getenv("DISPLAY"), ":"), // Before OpenSSH 8.4, only this makes it ask.
		"SHELL=" + proxyShell, "DROVER_SHELL=" + cmp.Or(os.Getenv("SHELL"), "/bin/sh"),
	}
	err := errors.Join(
		writeScript(answer, askpassScript), writeScript(proxyShell, proxyShellScript),
		a.fill(filepath.Join(dir, "password"), password), a.fill(filepath.Join(dir, "passphrase"), passphrase),
	)
	if err != nil {
		a.close()
	}
	return a, err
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
	for _, pipe := range a.pipes {
		os.Remove(pipe.Name())
		pipe.Close()
	}
}

// writeScript holds off forks, since a child that inherits the open file would keep it from being run.
func writeScript(path, text string) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, []byte(text), 0o700)
}
