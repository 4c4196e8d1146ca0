// Package services reads and changes a target's services, through systemd or System V
// init scripts. It looks in one round trip, decides in Go, and changes in one more.
package services

import (
	"fmt"
	"strings"

	"github.com/drover/drover/action/builtin/internal/option"
)

// serviceVerb is the command that brings a service to a state, or "" if it is there.
func serviceVerb(want option.State, running bool) string {
	switch {
	case want == "" || want == option.Stopped && !running || want == option.Started && running:
		return ""
	case want == option.Stopped:
		return "stop"
	case !running:
		return "start"
	}
	return strings.TrimSuffix(string(want), "ed")
}

// serviceMissing has Ansible's words, which roles test for.
func serviceMissing(name string) error {
	return fmt.Errorf("Could not find the requested service %s: host", name)
}
