package sshconfig

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

const maxIncludeDepth = 16

// A reader applies one file to a Config.
type reader struct {
	*Config
	base  string // of relative Includes
	depth int
	// idle is set under an Include in another host's block. Such a file gives no
	// value, but its "Match final" still asks for a second reading.
	idle bool
}

func (c *Config) readFiles(ctx context.Context) error {
	r := reader{Config: c, base: filepath.Join(home(), ".ssh")}
	switch {
	case strings.EqualFold(c.File, "none"):
		return nil
	case c.File != "":
		text, err := os.ReadFile(expandHome(c.File))
		if err != nil {
			return fmt.Errorf("reading the ssh configuration: %w", err)
		}
		return r.read(ctx, c.File, text)
	}
	own := filepath.Join(r.base, "config")
	if err := checkWriters(own); err != nil {
		return err
	}
	if err := r.readOptional(ctx, own); err != nil {
		return err
	}
	r.base = "/etc/ssh"
	return r.readOptional(ctx, "/etc/ssh/ssh_config")
}

// checkWriters refuses a file that lets every user of this machine choose a route, or a command to run here.
func checkWriters(path string) error {
	info, err := os.Stat(path)
	if err == nil && info.Mode().IsRegular() && info.Mode()&0o002 != 0 && runtime.GOOS != "windows" {
		return fmt.Errorf("bad permissions on %s: anyone may write to it", path)
	}
	return nil
}

// ReadOptional reads one of the files that OpenSSH does without if they are absent or
// another user's. Any other failure may pass, and so is no reason to act as if the file were empty.
func (c *Config) ReadOptional(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.EISDIR):
		return nil, nil
	case errors.Is(err, fs.ErrPermission):
		c.warn("going on without a file: %v", err)
		return nil, nil
	}
	return text, err
}

func (r reader) readOptional(ctx context.Context, path string) error {
	text, err := r.ReadOptional(path)
	if err != nil {
		return fmt.Errorf("reading the ssh configuration: %w", err)
	}
	return r.read(ctx, path, text)
}

func (r reader) read(ctx context.Context, path string, text []byte) error {
	active := !r.idle
	for i, line := range strings.Split(strings.TrimPrefix(string(text), "\ufeff"), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		s, err := parseLine(line)
		s.where = fmt.Sprintf("%s line %d: ", path, i+1)
		if err == nil {
			active, err = r.apply(ctx, s, active)
		}
		if err != nil {
			return fmt.Errorf("%s%w", s.where, err)
		}
	}
	return nil
}

// apply handles one line, and reports whether the next ones apply to the host.
func (r reader) apply(ctx context.Context, s setting, active bool) (bool, error) {
	switch name := s.name(); {
	case name == "host":
		host := r.Alias
		if r.final {
			host = r.HostName()
		}
		return !r.idle && matchAny(s.args, host), nil
	case name == "match":
		return r.match(ctx, s.args)
	case name == "include":
		r.idle = !active
		return active, r.include(ctx, s)
	case !active:
	case name == "refuseconnection":
		return false, fmt.Errorf("RefuseConnection: %s", s.args[0])
	case known(name):
		r.set(s)
	case !r.ignores(name):
		if meant := misspelt(name); meant != "" {
			return false, fmt.Errorf("unknown ssh option %q; did you mean %s?", s.keyword, meant)
		}
		r.warn("%sskipped the unknown ssh option %q", s.where, s.keyword)
	}
	return active, nil
}

func (r reader) include(ctx context.Context, s setting) error {
	if r.depth++; r.depth > maxIncludeDepth {
		return errors.New("Include is nested too deeply")
	}
	for _, pattern := range s.args {
		pattern, err := r.expand(pattern, nil)
		if err != nil {
			if !r.idle {
				r.warn("%sskipped an Include, as ssh does: %v", s.where, err)
			}
			continue
		}
		for _, path := range r.glob(pattern) {
			if err := checkWriters(path); err != nil {
				return err
			}
			text, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			if err := r.read(ctx, path, text); err != nil {
				return err
			}
		}
	}
	return nil
}

// glob returns the files that a shell would find for an Include's pattern.
func (r reader) glob(pattern string) (files []string) {
	if pattern = expandHome(pattern); !filepath.IsAbs(pattern) {
		pattern = filepath.Join(r.base, pattern)
	}
	paths, _ := filepath.Glob(strings.ReplaceAll(pattern, "[!", "[^")) // A malformed pattern finds nothing.
	for _, path := range paths {
		hidden := strings.Count(path, "/.") > strings.Count(filepath.Clean(pattern), "/.")
		if info, err := os.Stat(path); !hidden && err == nil && !info.IsDir() {
			files = append(files, path)
		}
	}
	return files
}
