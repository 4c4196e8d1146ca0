package sshconfig

import (
	"cmp"
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
)

// Literal returns text in the form that no token is replaced in.
func Literal(text string) string { return strings.ReplaceAll(text, "%", "%%") }

// Paths returns the files that keyword names, or else fallback, expanded.
func (c *Config) Paths(keyword string, fallback ...string) ([]string, error) {
	if c.Has(keyword) {
		fallback = c.All(keyword)
	}
	var paths []string
	for _, path := range fallback {
		if strings.EqualFold(path, "none") {
			continue
		}
		path, err := c.expand(path, nil)
		if err != nil {
			return nil, fmt.Errorf("ssh option %s: %w", c.values[keyword].keyword, err)
		}
		paths = append(paths, expandHome(path))
	}
	return paths, nil
}

// Argv returns the words of the command that keyword gives, which runs without a
// shell. own holds the tokens that only this command has, by their letters.
func (c *Config) Argv(keyword string, own map[string]string) ([]string, error) {
	argv, err := splitArgs(c.Get(keyword))
	if err == nil && len(argv) == 0 {
		err = errors.New("it names no program")
	}
	for i := 1; err == nil && i < len(argv); i++ {
		argv[i], err = c.expand(argv[i], own)
	}
	if err != nil {
		return nil, fmt.Errorf("ssh option %s: %w", c.values[keyword].keyword, err)
	}
	return argv, nil
}

// ShellText replaces tokens such as %h in shell text. Like OpenSSH, it refuses
// names that the shell would take for more than text.
func (c *Config) ShellText(text string) (string, error) {
	return replace(text, false, func(letter string) (string, error) {
		value, err := c.token(letter)
		foreign := "" // what neither this machine nor the file's own author has chosen
		switch {
		case strings.Contains("hjkn", letter):
			foreign = value
		case letter == "r" && c.Has("user") && c.values["user"].where == "":
			foreign = inDomain.Replace(value)
		}
		if strings.HasPrefix(foreign, "-") || strings.ContainsAny(foreign, "'`\"$\\;&<>|(){}*? \t\r\n") {
			return "", fmt.Errorf("the name %q is not safe to put in a command", value)
		}
		return value, err
	})
}

// inDomain hides the backslash of a user such as DOMAIN\name.
var inDomain = strings.NewReplacer(`\`, "")

// InShell returns the command that runs text in the user's shell.
func InShell(ctx context.Context, text string) *exec.Cmd {
	return exec.CommandContext(ctx, cmp.Or(os.Getenv("SHELL"), "/bin/sh"), "-c", text)
}

// expandLeniently expands what a file says for keyword, as OpenSSH does since 10.0.
// What that version would refuse stays as it is written, as in the earlier ones.
func (c *Config) expandLeniently(keyword string) {
	s := c.values[keyword]
	if s.where == "" {
		return
	}
	for i, arg := range s.args {
		if expanded, err := c.expand(arg, nil); err == nil && expanded != arg {
			s.args[i] = expanded
			s.where = "" // It is no longer the file's alone.
			c.values[keyword] = s
		}
	}
}

// expand replaces tokens and variables, which are written as ${NAME}.
func (c *Config) expand(text string, own map[string]string) (string, error) {
	return replace(text, true, func(letter string) (string, error) {
		if value, ok := own[letter]; ok {
			return value, nil
		}
		return c.token(letter)
	})
}

func replace(text string, variables bool, token func(letter string) (string, error)) (string, error) {
	var b strings.Builder
	for rest := text; rest != ""; {
		value, width := rest[:1], 1
		if rest[0] == '%' {
			width = min(2, len(rest))
			var err error
			if value, err = token(rest[1:width]); err != nil {
				return "", err
			}
		} else if variables && strings.HasPrefix(rest, "${") {
			name, _, closed := strings.Cut(rest[2:], "}")
			var isSet bool
			if value, isSet = os.LookupEnv(name); !isSet || !closed {
				return "", fmt.Errorf("cannot expand ${%s}", name)
			}
			width = len(name) + len("${}")
		}
		b.WriteString(value)
		rest = rest[width:]
	}
	return b.String(), nil
}

func (c *Config) token(letter string) (string, error) {
	switch letter {
	case "%":
		return "%", nil
	case "C":
		parts, err := c.expand("%l%h%p%r%j", nil)
		return fmt.Sprintf("%x", sha1.Sum([]byte(parts))), err
	case "d":
		return home(), nil
	case "h":
		return c.HostName(), nil
	case "i":
		return strconv.Itoa(os.Getuid()), nil
	case "j":
		return c.lastHop().Host, nil
	case "k":
		return cmp.Or(strings.ToLower(c.Get("hostkeyalias")), c.Alias), nil
	case "L":
		machine, err := os.Hostname()
		short, _, _ := strings.Cut(machine, ".")
		return short, err
	case "l":
		return os.Hostname()
	case "n":
		return c.Alias, nil
	case "p":
		return strconv.Itoa(c.Port()), nil
	case "r":
		return c.User(), nil
	case "u":
		return localUser(), nil
	}
	return "", fmt.Errorf("there is no token %%%s", letter)
}

func localUser() string {
	if u, err := user.Current(); err == nil {
		return u.Username[strings.LastIndexByte(u.Username, '\\')+1:] // Windows puts the domain first.
	}
	return os.Getenv("USER")
}

func home() string {
	if dir, err := os.UserHomeDir(); err == nil {
		return dir
	}
	if u, err := user.Current(); err == nil {
		return u.HomeDir
	}
	return "/"
}

func expandHome(path string) string {
	rest, ok := strings.CutPrefix(path, "~")
	if !ok {
		return path
	}
	name, rest, _ := strings.Cut(rest, "/")
	if name == "" {
		return filepath.Join(home(), rest)
	}
	if u, err := user.Lookup(name); err == nil {
		return filepath.Join(u.HomeDir, rest)
	}
	return path
}
