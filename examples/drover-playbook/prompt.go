package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/term"

	"github.com/drover/drover/action"
	"github.com/drover/drover/playbook"
)

// prompter returns the way to ask the user, or nil if input is not a terminal.
func (c *command) prompter() action.Prompter {
	if c.stdin == nil || !term.IsTerminal(int(c.stdin.Fd())) {
		return nil
	}
	turn := make(chan struct{}, 1) // hosts that run independently may ask at once
	return func(ctx context.Context, question string, private bool) (string, error) {
		select {
		case turn <- struct{}{}:
			defer func() { <-turn }()
			return c.ask(ctx, question, private)
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}

func (c *command) ask(ctx context.Context, question string, private bool) (string, error) {
	fmt.Fprintf(c.stderr, "%s: ", printable(question))
	if state, err := term.GetState(int(c.stdin.Fd())); err == nil {
		defer func() { _ = term.Restore(int(c.stdin.Fd()), state) }() // also after Ctrl-C, with the read still waiting
	}
	var answer string
	done := make(chan error, 1)
	go func() {
		var err error
		answer, err = c.readLine(private)
		done <- err
	}()
	select {
	case err := <-done:
		return answer, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (c *command) readLine(private bool) (string, error) {
	if fd := int(c.stdin.Fd()); private && term.IsTerminal(fd) {
		defer fmt.Fprintln(c.stderr)
		secret, err := term.ReadPassword(fd)
		return string(secret), err
	}
	// One byte at a time, so that piped input is left for the next question.
	text, err := bufio.NewReader(oneByte{c.stdin}).ReadString('\n')
	if text != "" {
		err = nil
	}
	return strings.TrimRight(text, "\r\n"), err
}

type oneByte struct{ io.Reader }

func (r oneByte) Read(p []byte) (int, error) { return r.Reader.Read(p[:1]) }

func (c *command) readPasswords(ctx context.Context, settings playbook.Settings) (err error) {
	cfg := &c.loader.Config
	// As in Ansible, asking beats a file, wherever each is set.
	askPass := c.askPass || settings.AskPassword
	cfg.Password, err = c.password(ctx, askPass, "SSH password", cmp.Or(c.passwordFile, settings.PasswordFile))
	if err != nil {
		return err
	}
	askBecomePass := c.askBecomePass || settings.AskBecomePassword
	cfg.BecomePassword, err = c.password(ctx, askBecomePass, "BECOME password", cmp.Or(c.becomePasswordFile, settings.BecomePasswordFile))
	if err != nil {
		return err
	}
	if askBecomePass && cfg.BecomePassword == "" {
		cfg.BecomePassword = cfg.Password
	}
	if c.askVaultPass || settings.AskVaultPassword {
		c.vaultIDs = append(c.vaultIDs, "prompt")
	}
	for _, spec := range append(c.vaultIDs, settings.VaultIDs...) {
		key, err := c.vaultKey(ctx, spec)
		if err != nil {
			return err
		}
		c.loader.Vault = append(c.loader.Vault, key)
	}
	return nil
}

func (c *command) password(ctx context.Context, ask bool, question, file string) (string, error) {
	switch {
	case ask:
		return c.ask(ctx, question, true)
	case file != "":
		password, err := c.readPasswordFile(ctx, file)
		if err != nil {
			return "", fmt.Errorf("the password file %s: %w", file, err)
		}
		return password, nil
	}
	return "", nil
}

// readPasswordFile returns what a file holds or, if it is executable, prints. "-" is the input.
func (c *command) readPasswordFile(ctx context.Context, file string) (string, error) {
	if file == "-" {
		return c.readLine(true)
	}
	name, err := filepath.Abs(file)
	if err != nil {
		return "", err
	}
	if _, err := exec.LookPath(name); err != nil {
		data, err := os.ReadFile(name)
		return strings.TrimSpace(string(data)), err
	}
	script := exec.CommandContext(ctx, name)
	script.Stderr = c.stderr
	out, err := script.Output()
	return strings.Trim(string(out), "\r\n"), err
}

func (c *command) vaultKey(ctx context.Context, spec string) (playbook.VaultKey, error) {
	id, source, named := strings.Cut(spec, "@")
	if !named {
		id, source = "", spec
	}
	id = cmp.Or(id, c.loader.Config.VaultIdentity, "default")
	if source != "prompt" {
		return c.loader.VaultKey(ctx, id+"@"+source)
	}
	password, err := c.ask(ctx, fmt.Sprintf("Vault password (%s)", id), true)
	return playbook.VaultKey{ID: id, Password: password}, err
}
