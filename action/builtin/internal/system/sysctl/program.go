package sysctl

import (
	"context"
	"regexp"
	"strings"

	"github.com/drover/drover/action/builtin/internal/system"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/ability"
)

// A program is the ability.KernelParameters of a target that has sysctl. Each method takes one round trip.
type program struct{ system.Program }

func newProgram(conn connection.Connection) program {
	return program{system.Program{Conn: conn, Action: "sysctl", Name: "sysctl"}}
}

// ReadKernelParameter implements [ability.KernelParameters].
func (p program) ReadKernelParameter(ctx context.Context, name string) (string, error) {
	said, err := p.Run(ctx, "", `if ask plain sysctl -e -n -- "$1"; then printf %s "$_found"; fi`, name)
	return said.Text("stdout"), err
}

// SetKernelParameter implements [ability.KernelParameters].
func (p program) SetKernelParameter(ctx context.Context, name, value string, ignoreUnknown bool) error {
	return p.change(ctx, ignoreUnknown, "-w", "--", name+"="+value)
}

// LoadKernelParameters implements [ability.KernelParameters].
func (p program) LoadKernelParameters(ctx context.Context, file string, ignoreUnknown bool) error {
	if strings.HasPrefix(file, "-") {
		file = "./" + file
	}
	return p.change(ctx, ignoreUnknown, "-p", file)
}

// notTaken matches the complaints after which some versions of sysctl still exit with 0.
var notTaken = regexp.MustCompile(`(?m)^sysctl: setting key ".*": (Invalid argument|Read-only file system)$`)

func (p program) change(ctx context.Context, ignoreUnknown bool, args ...string) error {
	var flags system.Flags
	flags.When(ignoreUnknown, "-e")
	said, err := p.Run(ctx, "", `plain sysctl "$@" || stop`, append(flags, args...)...)
	if err == nil && notTaken.MatchString(said["stderr"]) {
		return &ability.Rejection{Stdout: said["stdout"], Stderr: said["stderr"]}
	}
	return err
}
