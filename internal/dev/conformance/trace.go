// Package conformance replays the playbook cases that were recorded from
// ansible-core, for tests. testdata/conformance/README.md describes them.
package conformance

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const hostPattern = `(?P<host>[^\]\s]+)(?: -> (?P<delegate>[^\](\s]+)[^\]]*)?`

var (
	banner = regexp.MustCompile(`^(TASK|RUNNING HANDLER) \[(.*?)\](?: \[CHECK MODE\])? \*+$`)
	recap  = regexp.MustCompile(`^(\S+)\s+: (ok=\d+.*)$`)
	// events gives, for each kind of console line, the templates of its status and its detail.
	events = []struct {
		line           *regexp.Regexp
		status, detail string
	}{
		{regexp.MustCompile(`^(?P<status>ok|changed|skipping|failed): \[` + hostPattern + `\](?: =>)? \(item=(?P<label>.*?)\) *(?:=> .*)?$`), "item $status", "$label"},
		{regexp.MustCompile(`^(?P<status>ok|changed|skipping): \[` + hostPattern + `\]`), "$status", ""},
		{regexp.MustCompile(`^fatal: \[` + hostPattern + `\]: (?P<status>FAILED|UNREACHABLE)!`), "$status", ""},
		{regexp.MustCompile(`^FAILED - RETRYING: \[` + hostPattern + `\]: .*\((?P<left>\d+) retries left\)`), "retry", "$left left"},
		{regexp.MustCompile(`^ASYNC (?P<status>OK|FAILED) on (?P<host>\S+):`), "async $status", ""},
	}
)

// Trace reduces console output to what happened on each host, in that host's order.
func Trace(stdout string, code int) string {
	hosts := map[string][]string{}
	plays, counts, _ := strings.Cut(stdout, "\nPLAY RECAP")
	task := ""
	for line := range strings.SplitSeq(plays, "\n") {
		if m := banner.FindStringSubmatch(line); m != nil {
			if task = m[2]; m[1] != "TASK" {
				task = "handler " + task
			}
		} else if host, text := event(line, task); host != "" {
			hosts[host] = append(hosts[host], text)
		}
	}
	for line := range strings.SplitSeq(counts, "\n") {
		if m := recap.FindStringSubmatch(line); m != nil {
			hosts[m[1]] = append(hosts[m[1]], "recap "+strings.Join(strings.Fields(m[2]), " "))
		}
	}
	text := fmt.Sprintf("exit %d\n", code)
	for _, host := range slices.Sorted(maps.Keys(hosts)) {
		text += "[" + host + "]\n" + strings.Join(hosts[host], "\n") + "\n"
	}
	return text
}

func event(line, task string) (host, text string) {
	for _, kind := range events {
		m := kind.line.FindStringSubmatchIndex(line)
		if m == nil {
			continue
		}
		expand := func(template string) string { return string(kind.line.ExpandString(nil, template, line, m)) }
		status := strings.ToLower(expand(kind.status))
		if delegate := expand("$delegate"); delegate != "" {
			status += " -> " + delegate
		}
		parts := slices.DeleteFunc([]string{status, task, expand(kind.detail)}, func(part string) bool { return part == "" })
		return expand("$host"), strings.Join(parts, " | ")
	}
	return "", ""
}
