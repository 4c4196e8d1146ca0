// Package sshconfig works out a host's settings as OpenSSH's client does, from
// options, command-line arguments and configuration files.
package sshconfig

import (
	"cmp"
	"context"
	"crypto/sha1"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Config is the settings for one host. The first value given for a keyword
// wins, except for the few that add up. Keywords are in lower case.
type Config struct {
	// Alias is the host as the user named it.
	Alias string
	// File replaces the user's and the system's files; "none" reads nothing.
	File string
	// Warn, if not nil, is told of what had to be skipped.
	Warn func(string)

	values    map[string]setting
	final     bool // this is the second reading
	wantFinal bool
}

type setting struct {
	args    []string
	keyword string // as it was written
	where   string
}

// Set gives keyword a value unless it has one. Empty values are skipped.
func (c *Config) Set(keyword string, args ...string) {
	if len(args) > 0 && args[0] != "" {
		c.set(setting{args: args, keyword: keyword})
	}
}

func (c *Config) set(s setting) {
	name := strings.ToLower(s.keyword)
	name = cmp.Or(aliases[name], name)
	if c.values == nil {
		c.values = map[string]setting{}
	}
	old, exists := c.values[name]
	switch {
	case name == "proxyjump" && c.Has("proxycommand"), name == "proxycommand" && c.Has("proxyjump"):
	case name == "identityfile" || name == "certificatefile" || name == "sendenv":
		for _, arg := range s.args {
			if !slices.Contains(old.args, arg) {
				old.args = append(old.args, arg)
			}
		}
		c.values[name] = setting{old.args, s.keyword, s.where}
	case !exists:
		c.values[name] = s
	}
}

// Option applies text as "ssh -o" does.
func (c *Config) Option(text string) error {
	s, err := parseLine(text)
	switch name := strings.ToLower(s.keyword); {
	case err != nil:
		return fmt.Errorf("ssh option %q: %w", text, err)
	case name == "host" || name == "match" || name == "include":
		return fmt.Errorf("ssh option %s belongs in a configuration file", s.keyword)
	case !known(name) && !c.ignores(name):
		return fmt.Errorf("unknown ssh option %q", s.keyword)
	}
	c.set(s)
	return nil
}

// Load reads the configuration files and checks the outcome.
func (c *Config) Load(ctx context.Context) error {
	if err := c.readFiles(ctx); err != nil {
		return err
	}
	if c.wantFinal {
		c.final = true
		c.Set("hostname", strings.ReplaceAll(c.HostName(), "%", "%%"))
		if err := c.readFiles(ctx); err != nil {
			return err
		}
	}
	return c.check()
}

func (c *Config) readFiles(ctx context.Context) error {
	r := reader{Config: c, base: filepath.Join(home(), ".ssh")}
	switch c.File {
	case "none":
		return nil
	case "":
		if err := r.read(ctx, filepath.Join(r.base, "config"), true); err != nil {
			return err
		}
		r.base = "/etc/ssh"
		return r.read(ctx, "/etc/ssh/ssh_config", true)
	}
	return r.read(ctx, expandHome(c.File), false)
}

func (c *Config) warn(format string, args ...any) {
	if c.Warn != nil && !c.final {
		c.Warn(fmt.Sprintf(format, args...))
	}
}

func (c *Config) ignores(name string) bool {
	return MatchList(strings.ToLower(c.Get("ignoreunknown")), name)
}

// Has reports whether keyword was given.
func (c *Config) Has(keyword string) bool { return len(c.All(keyword)) > 0 }

// All returns keyword's arguments.
func (c *Config) All(keyword string) []string { return c.values[keyword].args }

// Get returns keyword's first argument, or "".
func (c *Config) Get(keyword string) string {
	if !c.Has(keyword) {
		return ""
	}
	return c.All(keyword)[0]
}

// Word is like Get for a keyword that takes one of a few words. It returns
// lower case, and "yes" and "no" for their synonyms.
func (c *Config) Word(keyword string) string {
	word := strings.ToLower(c.Get(keyword))
	switch word {
	case "true":
		return "yes"
	case "false", "off":
		return "no"
	}
	return word
}

// Int returns a number that Load has checked, or fallback.
func (c *Config) Int(keyword string, fallback int) int {
	if n, err := strconv.Atoi(c.Get(keyword)); err == nil {
		return n
	}
	return fallback
}

// HostName returns the name or address to connect to.
func (c *Config) HostName() string {
	name := strings.NewReplacer("%%", "%", "%h", c.Alias).Replace(c.Get("hostname"))
	if name = cmp.Or(name, c.Alias); strings.Contains(name, ":") {
		return name // An IPv6 zone's case matters.
	}
	return strings.ToLower(name)
}

// Port returns the port to connect to.
func (c *Config) Port() int { return c.Int("port", 22) }

// User returns the name to log in under.
func (c *Config) User() string {
	if c.Has("user") {
		return c.Get("user")
	}
	return localUser()
}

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
		path, err := c.expand(path, true)
		if err != nil {
			return nil, fmt.Errorf("ssh option %s: %w", c.values[keyword].keyword, err)
		}
		paths = append(paths, expandHome(path))
	}
	return paths, nil
}

// Command replaces tokens such as %h in shell text. Like OpenSSH, it refuses
// names that the shell would take for more than text.
func (c *Config) Command(text string) (string, error) {
	if !strings.Contains(text, "%") {
		return text, nil
	}
	for _, name := range []string{c.Alias, c.HostName(), strings.ReplaceAll(c.User(), `\`, ""), c.Get("hostkeyalias")} {
		if strings.HasPrefix(name, "-") || strings.ContainsAny(name, "'`\"$\\;&<>|(){}*? \t\r\n") {
			return "", fmt.Errorf("the name %q is not safe to put in the command %q", name, text)
		}
	}
	return c.expand(text, false)
}

func (c *Config) expand(text string, env bool) (string, error) {
	var b strings.Builder
	for rest := text; rest != ""; {
		value, width, ok := rest[:1], 1, true
		if rest[0] == '%' {
			width = min(2, len(rest))
			value, ok = c.token(rest[1:width])
		} else if end := strings.IndexByte(rest, '}'); env && end > 0 && strings.HasPrefix(rest, "${") {
			width = end + 1
			value, ok = os.LookupEnv(rest[2:end])
		}
		if !ok {
			return "", fmt.Errorf("cannot expand %s in %q", rest[:width], text)
		}
		b.WriteString(value)
		rest = rest[width:]
	}
	return b.String(), nil
}

func (c *Config) token(letter string) (string, bool) {
	machine, _ := os.Hostname()
	short, _, _ := strings.Cut(machine, ".")
	port := strconv.Itoa(c.Port())
	value, ok := map[string]string{
		"%": "%", "d": home(), "h": c.HostName(), "i": strconv.Itoa(os.Getuid()), "j": c.Get("proxyjump"),
		"k": cmp.Or(c.Get("hostkeyalias"), c.Alias), "L": short, "l": machine, "n": c.Alias, "p": port, "r": c.User(),
		"u": localUser(), "C": fmt.Sprintf("%x", sha1.Sum([]byte(machine+c.HostName()+port+c.User()))),
	}[letter]
	return value, ok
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
