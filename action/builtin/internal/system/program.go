package system

import (
	"context"
	"fmt"

	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/ability"
)

// A Program is the one on a Linux target through which an action does its work.
type Program struct {
	Conn connection.Connection
	// Action is refused on a target that is not Linux.
	Action string
	// Name is looked for before a script runs.
	Name string
}

const programPrelude = `is_linux || { say foreign; stop; }
has "$1" || { say missing; printf %s "$PATH"; stop; }
shift
say stdout
`

// Run runs a script as [probe.RunWithInput] does, in the section "stdout". If it ends by
// stop, the answers come with an *[ability.Rejection].
func (p Program) Run(ctx context.Context, input, text string, args ...string) (probe.Answers, error) {
	said, err := probe.RunWithInput(ctx, p.Conn, input, programPrelude+text, append([]string{p.Name}, args...)...)
	switch {
	case err != nil:
		return nil, err
	case said.Has("foreign"):
		return nil, option.Refuse(p.Action, "name", "the target is not Linux")
	case said.Has("missing"):
		return nil, fmt.Errorf("Failed to find required executable %q in paths: %s", p.Name, said["missing"])
	case said.Has("stopped"):
		return said, &ability.Rejection{Status: said.Status(), Stdout: said["stdout"], Stderr: said["stderr"]}
	}
	return said, nil
}

// AbilityOr returns the connection's own way of doing what T does, or else the given one.
func AbilityOr[T any](ctx context.Context, conn connection.Connection, fallback T) (T, error) {
	own, ok, err := connection.As[T](ctx, conn)
	if err != nil || ok {
		return own, err
	}
	return fallback, nil
}
