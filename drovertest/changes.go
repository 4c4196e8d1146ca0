package drovertest

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
)

// Changes returns what runs have done to the host, in order, as lines such as "write /etc/app.conf" and
// "restart app". With patterns, in which * stands for any text, it returns the lines that match one.
//
//	files      write, mkdir, link, remove, chown, chmod or touch, and the path
//	accounts   useradd, usermod, userdel, groupadd, groupmod or groupdel, and the name
//	packages   install or uninstall, and the name; "update apt"
//	units      start, stop, restart, reload, enable, disable, mask or unmask, and the
//	           name without ".service"; "daemon-reload"; "daemon-reexec"
//	others     "crontab USER", "sysctl NAME", "hostname NAME", "reboot"
//	commands   run, and the [Call.Line]
//
// A path has no link in it, so /lib/x is /usr/lib/x. What a package or an account
// brings along is not listed, except that a package starts or stops its units.
func (h *Host) Changes(patterns ...string) []string {
	var wanted []*regexp.Regexp
	for _, pattern := range patterns {
		wanted = append(wanted, compilePattern(pattern))
	}
	var lines []string
	for _, entry := range h.log.Entries() {
		line := entry.String()
		matches := func(pattern *regexp.Regexp) bool { return pattern.MatchString(line) }
		if !entry.Seeded && (wanted == nil || slices.ContainsFunc(wanted, matches)) {
			lines = append(lines, line)
		}
	}
	return lines
}

// fileLog returns what logs the changes to files that ctx's work makes. It leaves out the actions' own drafts.
func (h *Host) fileLog(ctx context.Context) func(verb, name string) {
	return func(verb, name string) {
		if !strings.Contains(name, "/.drover-") {
			h.log.Add(ctx, verb, name)
		}
	}
}

// state describes all that counts as the host's state, by path or by a name such as "package nginx".
// Times do not count, nor do the records of async jobs.
func (h *Host) state() map[string]string {
	state := h.files.Snapshot()
	if h.machine != nil {
		maps.Copy(state, h.machine.State())
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for file := range h.running {
		delete(state, file)
		delete(state, path.Dir(file))
	}
	return state
}

// difference shows how two results of state differ, as a unified diff.
func difference(before, after map[string]string) string {
	all := maps.Clone(before)
	maps.Copy(all, after)
	text := ""
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if before[name] != after[name] {
			text += udiff.Unified("before: "+name, "after: "+name, readable(before[name]), readable(after[name]))
		}
	}
	return text
}

// readable replaces content that is long or no text, after the first line of a state, by its size and digest.
func readable(state string) string {
	const maxShown = 64 << 10
	if len(state) <= maxShown && utf8.ValidString(state) && !strings.ContainsAny(state, "\x00\x1b") {
		return state
	}
	first, content, _ := strings.Cut(state, "\n")
	return fmt.Sprintf("%s\n%d bytes with the SHA-256 %x\n", first, len(content), sha256.Sum256([]byte(content)))
}
