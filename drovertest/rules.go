package drovertest

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/drovertest/internal/history"
	"github.com/drover/drover/internal/run/ability"
)

// Rule says how a [Host] answers a command.
type Rule struct {
	// Command is matched against the whole of [Call.Line]. A * stands for any text.
	Command string
	// Times is how many commands the rule answers before it is used up. Zero means all.
	Times int

	// Delay is how long the command takes.
	Delay          time.Duration
	Stdout, Stderr string
	// Code is the exit status.
	Code int
	// Disconnect cuts the link instead of answering.
	Disconnect bool
	// Run, if not nil, is called after Delay, perhaps concurrently. It gives the exit
	// status in place of Code, and what it writes comes before Stdout and Stderr.
	Run func(ctx context.Context, call Call, stdout, stderr io.Writer) int
}

// Call is a command that a [Host] was asked to run.
type Call struct {
	// Line is a shell's script, or else the program and its arguments with spaces between.
	Line string
	Argv []string
	Dir  string
	Env  map[string]string
	// Stdin is all of the command's input.
	Stdin string
	// User is the become user, or empty.
	User string
}

type armedRule struct {
	Rule
	pattern *regexp.Regexp
	used    int
}

// Add appends rules. The first that matches, and is not used up, answers a command.
func (h *Host) Add(rules ...Rule) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, rule := range rules {
		h.rules = append(h.rules, &armedRule{Rule: rule, pattern: compilePattern(rule.Command)})
	}
}

// compilePattern matches whole texts, with * for any part.
func compilePattern(pattern string) *regexp.Regexp {
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(pattern, "\ufffd"))
	return regexp.MustCompile("(?s)^" + strings.ReplaceAll(quoted, `\*`, ".*") + "$")
}

// answer records a call and returns its rule.
func (h *Host) answer(ctx context.Context, call Call) (Rule, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.calls = append(h.calls, call)
	reboot, reboots := h.rebootRule(ctx, call)
	for _, rule := range h.rules {
		// Only a rule that is meant for it keeps a machine from rebooting.
		if (rule.Times == 0 || rule.used < rule.Times) && rule.pattern.MatchString(call.Line) && (!reboots || rule.Command != "*") {
			rule.used++
			h.log.Add(ctx, history.Run, call.Line)
			return rule.Rule, nil
		}
	}
	switch {
	case reboots:
		return reboot, nil
	case h.machine != nil && call.Line == "whoami": // That is how builtin.Reboot sees that a machine is back.
		return Rule{Stdout: h.account(call.User) + "\n"}, nil
	}
	return Rule{}, h.refuse(ability.CallerOf(ctx), call)
}

// refuse fails the test for a command that has no rule, and returns the error.
func (h *Host) refuse(caller ability.Caller, call Call) error {
	var err error
	switch {
	case caller.NoLog:
		err = fmt.Errorf("drovertest: add a rule to host %s, or stub the task %q: it ran a command that no_log hides", h.Name, caller.Task)
	case caller.Task != "":
		err = fmt.Errorf("drovertest: add a rule to host %s, or stub the task %q: it ran %.300q", h.Name, caller.Task, call.Line)
	default:
		err = fmt.Errorf("drovertest: host %s has no rule for the command %.300q", h.Name, call.Line)
	}
	if h.advice != "" {
		err = fmt.Errorf("%w. %s", err, h.advice)
	}
	h.t.Error(err)
	return err
}

// Calls returns the commands so far, in order.
func (h *Host) Calls() []Call {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.calls)
}

// Commands returns the Line of each of [Host.Calls].
func (h *Host) Commands() []string {
	var lines []string
	for _, call := range h.Calls() {
		lines = append(lines, call.Line)
	}
	return lines
}
