package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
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

func (c *command) readPasswords(ctx context.Context, configuredIDs []string) (err error) {
	cfg := &c.loader.Config
	if cfg.Password, err = c.password(ctx, c.askPass, "SSH password", c.passwordFile); err != nil {
		return err
	}
	if cfg.BecomePassword, err = c.password(ctx, c.askBecomePass, "BECOME password", c.becomePasswordFile); err != nil {
		return err
	}
	if c.askBecomePass && cfg.BecomePassword == "" {
		cfg.BecomePassword = cfg.Password
	}
	if c.askVaultPass {
		c.vaultIDs = append(c.vaultIDs, "prompt")
	}
	for _, spec := range append(c.vaultIDs, configuredIDs...) {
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
		data, err := os.ReadFile(file)
		return strings.TrimRight(string(data), "\r\n"), err
	}
	return "", nil
}

func (c *command) vaultKey(ctx context.Context, spec string) (playbook.VaultKey, error) {
	id, source, named := strings.Cut(spec, "@")
	if !named {
		id, source = "default", spec
	}
	if source != "prompt" {
		return c.loader.VaultKey(ctx, spec)
	}
	password, err := c.ask(ctx, fmt.Sprintf("Vault password (%s)", id), true)
	return playbook.VaultKey{ID: id, Password: password}, err
}
