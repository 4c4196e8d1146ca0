// Package sshconfig works out a host's settings as OpenSSH's client does, from
// options, command-line arguments and configuration files.
package sshconfig

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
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
	forwards  []setting // from options and arguments
	canonical bool      // the host's name was found under one of CanonicalDomains
	final     bool      // this is the second reading
	wantFinal bool
	warned    []string
}

type setting struct {
	args    []string
	keyword string // as it was written
	where   string // empty unless it is in a file
}

// name returns the keyword that s goes by in a Config.
func (s setting) name() string {
	name := strings.ToLower(s.keyword)
	return cmp.Or(aliases[name], name)
}

// Set gives keyword a value unless it has one. Empty values are skipped.
func (c *Config) Set(keyword string, args ...string) {
	if len(args) > 0 && args[0] != "" {
		c.set(setting{args: args, keyword: keyword})
	}
}

func (c *Config) set(s setting) {
	if c.values == nil {
		c.values = map[string]setting{}
	}
	name := s.name()
	old, exists := c.values[name]
	switch {
	case name == "proxyjump" && c.Has("proxycommand"), name == "proxycommand" && c.Names("proxyjump"):
	case name == "identityfile" || name == "certificatefile" || name == "sendenv":
		for _, arg := range s.args {
			if pattern, removes := strings.CutPrefix(arg, "-"); removes && name == "sendenv" {
				old.args = slices.DeleteFunc(old.args, func(earlier string) bool { return Wildcard(pattern, earlier) })
			} else if !slices.Contains(old.args, arg) {
				old.args = append(old.args, arg)
			}
		}
		s.args = old.args
		c.values[name] = s
	case isForward(name) && s.where == "":
		c.forwards = append(c.forwards, s)
	case !exists:
		c.values[name] = s
	}
}

// Option applies text as "ssh -o" does.
func (c *Config) Option(text string) error {
	s, err := parseLine(text)
	switch name := s.name(); {
	case err != nil:
		return fmt.Errorf("ssh option %q: %w", s.keyword, err) // Its value may be a secret.
	case name == "host" || name == "match" || name == "include":
		return fmt.Errorf("ssh option %s belongs in a configuration file", s.keyword)
	case !known(name) && !c.ignores(name):
		return Unsupportedf("unknown ssh option %q", s.keyword)
	}
	c.set(s)
	return nil
}

// Load reads the configuration files and checks the outcome. It reads them a second
// time, for the host's final name, if they or CanonicalizeHostname ask for that.
func (c *Config) Load(ctx context.Context) error {
	if err := c.readFiles(ctx); err != nil {
		return err
	}
	name, err := c.canonicalName(ctx)
	if err != nil {
		return err
	}
	delete(c.values, "hostname")
	c.Set("hostname", Literal(name))
	if c.wantFinal || c.Enabled("canonicalizehostname") {
		c.final = true
		if err := c.readFiles(ctx); err != nil {
			return err
		}
	}
	c.expandLeniently("user")
	c.expandLeniently("setenv")
	return c.check()
}

// warn says each thing once, though the files may be read twice.
func (c *Config) warn(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if c.Warn != nil && !slices.Contains(c.warned, message) {
		c.warned = append(c.warned, message)
		c.Warn(message)
	}
}

func (c *Config) ignores(name string) bool {
	return MatchList(strings.ToLower(c.Get("ignoreunknown")), name)
}

// Has reports whether keyword was given.
func (c *Config) Has(keyword string) bool { return len(c.All(keyword)) > 0 }

// Enabled reports whether a switch was given, and not as "no".
func (c *Config) Enabled(keyword string) bool { return c.Has(keyword) && c.Word(keyword) != "no" }

// Names reports whether keyword names something, such as a host or a command.
// Only "none" does not: "false" is a command like any other.
func (c *Config) Names(keyword string) bool { return c.Get(keyword) != "" && c.Word(keyword) != "none" }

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

var (
	durationPart = regexp.MustCompile(`([\d.]+)([a-z]*)`)
	units        = map[string]time.Duration{
		"ns": 1, "": time.Second, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour, "w": 7 * 24 * time.Hour,
	}
)

// Duration returns a time that Load has checked, or fallback. Beyond OpenSSH's units it takes "ns".
func (c *Config) Duration(keyword string, fallback time.Duration) time.Duration {
	const longest = math.MaxInt32 * time.Second // OpenSSH's
	if !c.Has(keyword) {
		return fallback
	}
	var total float64
	for _, part := range durationPart.FindAllStringSubmatch(c.Word(keyword), -1) {
		n, _ := strconv.ParseFloat(part[1], 64)
		total += n * float64(units[part[2]])
	}
	return time.Duration(min(total, float64(longest)))
}

// HostName returns the name or address to connect to.
func (c *Config) HostName() string {
	name := strings.NewReplacer("%%", "%", "%h", c.Alias).Replace(c.Get("hostname"))
	return cmp.Or(name, c.Alias)
}

// Port returns the port to connect to.
func (c *Config) Port() int {
	if !c.Has("port") {
		return 22
	}
	return parsePort(c.Get("port"))
}

// parsePort reads a number or a service's name. It returns zero for anything else.
func parsePort(text string) int {
	port, _ := net.LookupPort("tcp", text)
	return port
}

// Network returns base, which is "tcp" or "ip", narrowed by AddressFamily.
func (c *Config) Network(base string) string {
	return base + map[string]string{"inet": "4", "inet6": "6"}[c.Word("addressfamily")]
}

// User returns the name to log in under.
func (c *Config) User() string {
	if c.Has("user") {
		return c.Get("user")
	}
	return localUser()
}
