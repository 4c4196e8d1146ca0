// Package hostfacts gathers the facts of Ansible's setup module with one shell
// script. The script only prints what the machine's files, tables and resolver say;
// all reading of it happens here.
package hostfacts

import (
	"context"
	_ "embed"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/format/kv"
	"github.com/drover/drover/internal/posix/script"
	"github.com/drover/drover/internal/run/ability"
)

// Facts are facts by name, without the "ansible_" prefix.
type Facts = map[string]any

// Options say what to gather.
type Options struct {
	// Subsets is gather_subset.
	Subsets []string
	// LocalDir holds the *.fact files. Empty means none.
	LocalDir string
	// Timeout bounds each wait for the resolver, and for the size of a network file system.
	Timeout time.Duration
	// Resolve asks the target's resolver for its full name. Otherwise only /etc/hosts is read.
	Resolve bool
	// Python is the interpreter to describe, with any options. Empty means the first that is found.
	Python string
}

// Gather learns the facts in one round trip. It also returns warnings.
func Gather(ctx context.Context, c connection.Connection, opts Options) (Facts, []string, error) {
	chosen, err := choose(opts.Subsets)
	if err != nil {
		return Facts{}, nil, err
	}
	source, stated, err := connection.As[ability.FactSource](ctx, c)
	switch {
	case stated:
		return ask(ctx, source, chosen, opts.LocalDir)
	case err != nil || len(chosen) == 0:
		return Facts{}, nil, err
	}
	seconds := strconv.Itoa(int(math.Ceil(opts.Timeout.Seconds())))
	args := []string{opts.LocalDir, seconds, opts.Python}
	if words, _ := kv.Split(opts.Python); len(words) > 0 && words[0] != opts.Python { // What cannot be split is a name.
		args = append(args, words...)
	}
	answers, err := probe.Run(ctx, c, gatherScript(chosen, opts.Resolve), args...)
	if err != nil {
		return nil, nil, err
	}
	if tool := failedTool(answers); tool != "" {
		return nil, nil, fmt.Errorf("cannot gather facts: the target's %s is missing, or gave no whole answer", tool)
	}
	h := newHost(answers)
	h.collect(chosen)
	return h.facts, h.warnings, nil
}

// lastLine closes the section of files.
const lastLine = "end-of-files"

// failedTool names a tool without which the facts would be wrong, not merely fewer.
func failedTool(answers probe.Answers) string {
	switch {
	case answers.Has("stopped"):
		return answers["stopped"]
	case answers.Has("files") && !strings.HasSuffix(answers["files"], ":"+lastLine+"\n"):
		return "grep"
	case answers.Has("env_failed"), answers["env0"] != "" && !answers.Has("env") && !strings.HasSuffix(answers["env0"], "\x00"):
		return "env"
	}
	return ""
}

//go:embed gather.sh
var source string

// gatherScript joins the parts of gather.sh that the collectors need, and reads all
// their files with one program.
func gatherScript(chosen []collector, resolve bool) string {
	wanted := []string{"always"}
	files := ""
	paths := ""
	for _, c := range chosen {
		wanted = append(wanted, c.name)
		files = files + " " + c.files
		paths = paths + " " + c.paths
	}
	if resolve && slices.Contains(wanted, "platform") {
		wanted = append(wanted, "resolver")
	}
	var b strings.Builder
	b.WriteString(script.AsTask + script.Adopt("TZ", "HOME", "LOGNAME", "USER", "SHELL", "debian_chroot"))
	b.WriteString(`_search="` + script.Value("PATH", "") + `:$PATH"` + "\n")
	keep := false
	for line := range strings.Lines(source) {
		line = strings.TrimLeft(line, "\t")
		if names, ok := strings.CutPrefix(line, "## "); ok {
			keep = slices.ContainsFunc(strings.Fields(names), func(name string) bool { return slices.Contains(wanted, name) })
		} else if keep && line != "\n" && line[0] != '#' {
			b.WriteString(line)
		}
	}
	b.WriteString("say paths; for _p in / " + unique(paths) + `; do [ ! -e "$_p" ] || printf '%s\n' "$_p"; done` + "\n")
	files = unique(files)
	if files != "" {
		// Some of the files are always absent, so only a last line shows that grep got through.
		b.WriteString("say files; echo " + lastLine + " | grep -s '' /dev/null " + files + " -\n")
	}
	return b.String()
}

func unique(words string) string {
	return strings.Join(slices.Compact(slices.Sorted(strings.FieldsSeq(words))), " ")
}

// A host is the script's answers, and the facts drawn from them so far.
type host struct {
	probe.Answers
	files map[string][]string
	paths []string

	system, node, kernel, kernelVersion, machine string

	facts    Facts
	warnings []string
}

func newHost(answers probe.Answers) *host {
	h := &host{Answers: answers, files: map[string][]string{}, paths: answers.Lines("paths"), facts: Facts{}}
	for _, line := range answers.Lines("files") {
		if name, text, ok := strings.Cut(line, ":"); ok {
			h.files[name] = append(h.files[name], text)
		}
	}
	if words, rest := cutFields(h.Text("uname"), 3); len(words) == 3 {
		last := strings.LastIndexByte(rest, ' ') + 1
		h.system = words[0]
		h.node = words[1]
		h.kernel = words[2]
		h.kernelVersion = strings.TrimSpace(rest[:last])
		h.machine = rest[last:]
	}
	return h
}

func (h *host) collect(chosen []collector) {
	for _, c := range chosen {
		c.read(h)
	}
}

// file returns a file's text, trimmed.
func (h *host) file(name string) string { return strings.TrimSpace(strings.Join(h.files[name], "\n")) }

func (h *host) exists(path string) bool { return slices.Contains(h.paths, path) }

// below returns the names that follow dir in the paths that exist.
func (h *host) below(dir string) []string {
	names := []string{}
	for _, path := range h.paths {
		if name, ok := strings.CutPrefix(path, dir); ok {
			names = append(names, name)
		}
	}
	return names
}

// sysctl returns a kernel setting of a BSD or macOS.
func (h *host) sysctl(name string) string {
	for _, line := range h.Lines("sysctl") {
		if i := strings.IndexAny(line, ":="); i > 0 && strings.TrimSpace(line[:i]) == name {
			return strings.TrimSpace(line[i+1:])
		}
	}
	return ""
}

// setKnown sets a fact unless its value is empty.
func (h *host) setKnown(name, value string) {
	if value != "" {
		h.facts[name] = value
	}
}
