package lookup

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/drover/drover/internal/controller/subproc"
	"github.com/drover/drover/internal/run/hosts"
	"github.com/drover/drover/internal/template/jinja"
)

func env(r *Request, o *options) ([]any, error) {
	return r.eachText(func(term string) ([]any, error) {
		name, _, _ := strings.Cut(strings.TrimSpace(term), " ")
		if text, ok := os.LookupEnv(name); ok {
			return []any{text}, nil
		}
		return []any{o.get("default", "")}, nil
	})
}

func pipe(r *Request, _ *options) ([]any, error) {
	return r.eachText(func(command string) ([]any, error) {
		out, err := r.shell(command)
		return []any{strings.TrimRight(out, " \t\r\n\v\f")}, err
	})
}

func lines(r *Request, _ *options) ([]any, error) {
	return r.eachText(func(command string) ([]any, error) {
		out, err := r.shell(command)
		if err != nil {
			return nil, err
		}
		return splitLines(out)
	})
}

// shell runs command in the playbook's folder or, if that is not on disk, in
// the working directory.
func (r *Request) shell(command string) (string, error) {
	dir := r.PlaybookDir()
	if !r.Files.OnDisk(dir) {
		dir = ""
	}
	program := subproc.Program{Argv: []string{"/bin/sh", "-c", command}, Dir: dir, MaxOutput: maxInput, Growing: r.Call.Reserve}
	out, err := program.Output(r.jinja().Ctx)
	if err != nil {
		return "", fmt.Errorf("the command: %w", err) // its text may hold a password
	}
	return r.held(string(out))
}

func splitLines(text string) (list []any, err error) {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	if strings.Count(text, "\n") > maxLines {
		return nil, refusef("the result would have more than %d lines", maxLines)
	}
	for line := range strings.Lines(text) {
		list = append(list, strings.TrimSuffix(line, "\n"))
	}
	return list, nil
}

func inventoryHostnames(r *Request, _ *options) ([]any, error) {
	if r.Match == nil {
		return nil, errors.New("there is no inventory here")
	}
	var patterns []string
	for _, term := range flatten(r.Terms, true) {
		patterns = append(patterns, hosts.SplitPattern(jinja.Str(term))...)
	}
	// The last comma keeps a lone term from being split again.
	names, err := r.Match(strings.Join(patterns, ",") + ",")
	if errors.Is(err, hosts.ErrSubscript) {
		return []any{}, nil
	}
	return anys(names), err
}
