// Package services reads and changes a target's services, through systemd or System V
// init scripts. It looks in one round trip, decides in Go, and changes in one more. For systemd,
// an [ability.Services] does the work, and the posix_ files are that of a target with a shell.
package services

import (
	"context"
	"fmt"
	"strings"

	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/system"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/ability"
)

func of(ctx context.Context, conn connection.Connection) (ability.Services, error) {
	return system.AbilityOr[ability.Services](ctx, conn, posix{conn})
}

// List describes the target's services, by name.
func List(ctx context.Context, conn connection.Connection) (map[string]ability.ServiceState, error) {
	services, err := of(ctx, conn)
	if err != nil {
		return nil, err
	}
	return services.ListServices(ctx)
}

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
