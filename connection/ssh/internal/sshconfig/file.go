package sshconfig

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const maxIncludeDepth = 16

// A reader applies one file to a Config.
type reader struct {
	*Config
	base  string // of relative Includes
	depth int
}

func (r reader) read(ctx context.Context, path string, optional bool) error {
	text, err := os.ReadFile(path)
	if optional && errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("reading the ssh configuration: %w", err)
	}
	active := true
	for i, line := range strings.Split(string(text), "\n") {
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
	switch name := strings.ToLower(s.keyword); {
	case name == "host":
		host := r.Alias
		if r.final {
			host = r.HostName()
		}
		return matchAny(s.args, host), nil
	case name == "match":
		return r.match(ctx, s), nil
	case !active:
	case name == "include":
		return true, r.include(ctx, s.args)
	case known(name):
		r.set(s)
	case !r.ignores(name):
		r.warn("%sskipped the unknown ssh option %q", s.where, s.keyword)
	}
	return active, nil
}

func (r reader) include(ctx context.Context, patterns []string) error {
	if r.depth++; r.depth > maxIncludeDepth {
		return errors.New("Include is nested too deeply")
	}
	for _, pattern := range patterns {
		if pattern = expandHome(pattern); !filepath.IsAbs(pattern) {
			pattern = filepath.Join(r.base, pattern)
		}
		paths, err := filepath.Glob(pattern)
		if err != nil {
			return fmt.Errorf("Include %s: %w", pattern, err)
		}
		for _, path := range paths {
			hidden := filepath.Base(path)[0] == '.' && filepath.Base(pattern)[0] != '.'
			if info, err := os.Stat(path); hidden || err != nil || info.IsDir() {
				continue
			}
			if err := r.read(ctx, path, true); err != nil {
				return err
			}
		}
	}
	return nil
}

// match evaluates a Match line. One that cannot be evaluated does not apply,
// and is worth a warning unless another of its criteria rules the host out.
func (r reader) match(ctx context.Context, s setting) bool {
	var unknown error
	matches := true
	for args := s.args; len(args) > 0; {
		criterion, negated := strings.CutPrefix(args[0], "!")
		criterion, arg, joined := strings.Cut(criterion, "=")
		criterion, args = strings.ToLower(criterion), args[1:]
		if !joined && len(args) > 0 && !slices.Contains([]string{"all", "final", "canonical"}, criterion) {
			arg, args = args[0], args[1:]
		}
		r.wantFinal = r.wantFinal || criterion == "final"
		if !matches {
			continue
		}
		holds, err := r.holds(ctx, criterion, arg)
		if err != nil {
			unknown = err
		} else {
			matches = holds != negated
		}
	}
	if matches && unknown != nil {
		r.warn("%sskipped a Match block for %s: %v", s.where, r.Alias, unknown)
	}
	return matches && unknown == nil
}

func (r reader) holds(ctx context.Context, criterion, arg string) (bool, error) {
	switch criterion {
	case "all":
		return true, nil
	case "final", "canonical":
		return r.final, nil
	case "host":
		return MatchList(strings.ToLower(arg), r.HostName()), nil
	case "originalhost":
		return MatchList(strings.ToLower(arg), strings.ToLower(r.Alias)), nil
	case "user":
		return MatchList(arg, r.User()), nil
	case "localuser":
		return MatchList(arg, localUser()), nil
	case "tagged":
		return MatchList(arg, r.Get("tag")), nil
	case "exec":
		return r.succeeds(ctx, arg)
	}
	return false, fmt.Errorf("the criterion %q is not supported", criterion)
}

func (r reader) succeeds(ctx context.Context, command string) (bool, error) {
	command, err := r.Command(command)
	if err != nil {
		return false, err
	}
	err = exec.CommandContext(ctx, "/bin/sh", "-c", command).Run()
	if _, ran := errors.AsType[*exec.ExitError](err); ran {
		return false, nil
	}
	return err == nil, err
}

// parseLine reads "Keyword arguments" or "Keyword=arguments".
func parseLine(line string) (s setting, err error) {
	line = strings.TrimSpace(line)
	end := strings.IndexAny(line+" ", " \t=")
	s.keyword = line[:end]
	rest := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line[end:]), "="))
	if rest != "" && strings.HasSuffix(strings.ToLower(s.keyword), "command") {
		s.args = []string{rest} // Shell text keeps its quotes.
	} else if s.args, err = splitArgs(rest); err == nil && len(s.args) == 0 {
		err = fmt.Errorf("%s has no value", s.keyword)
	}
	return s, err
}

func splitArgs(text string) (args []string, _ error) {
	for {
		if text = strings.TrimLeft(text, " \t"); text == "" || text[0] == '#' {
			return args, nil
		}
		var arg []byte
		var quote byte
		for ; text != "" && (quote != 0 || text[0] != ' ' && text[0] != '\t'); text = text[1:] {
			switch c := text[0]; {
			case c == '\\' && len(text) > 1 && (strings.Contains(`'"\`, text[1:2]) || quote == 0 && text[1] == ' '):
				text = text[1:]
				arg = append(arg, text[0])
			case quote == 0 && (c == '"' || c == '\''):
				quote = c
			case c == quote:
				quote = 0
			default:
				arg = append(arg, c)
			}
		}
		if quote != 0 {
			return nil, errors.New("a quote is not closed")
		}
		args = append(args, string(arg))
	}
}

// MatchList reports whether name fits a comma-separated list of patterns with
// "*" and "?", and none of those that start with "!".
func MatchList(patterns, name string) bool { return matchAny(strings.Split(patterns, ","), name) }

func matchAny(patterns []string, name string) (matched bool) {
	for _, pattern := range patterns {
		if pattern, negated := strings.CutPrefix(pattern, "!"); wildcard(pattern, name) {
			if negated {
				return false
			}
			matched = true
		}
	}
	return matched
}

func wildcard(pattern, name string) bool {
	p, n, star, resume := 0, 0, -1, 0
	for n < len(name) {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			star, resume = p, n
			p++
		case p < len(pattern) && (pattern[p] == '?' || pattern[p] == name[n]):
			p, n = p+1, n+1
		case star >= 0:
			resume++
			p, n = star+1, resume
		default:
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}
