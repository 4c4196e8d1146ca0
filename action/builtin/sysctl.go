package builtin

import (
	"context"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/system/sysctl"
	"github.com/drover/drover/result"
)

// Sysctl manages a parameter of Linux's kernel, in a file and in the running kernel, as
// ansible.posix.sysctl does. A file that changes is tidied: each name stays once, as
// name=value. Its result is a [SysctlResult].
type Sysctl struct {
	// Name is such as "net.ipv4.ip_forward".
	Name string `arg:"name,required,alias=key"`
	// Value is required unless State is Absent. Words such as "yes" and "off" stand for 1 and 0.
	Value string `arg:"value,alias=val"`
	// State is [Present], the default, or [Absent], which leaves the running value as it is.
	State State `arg:"state,choices=present|absent"`
	// SysctlFile defaults to /etc/sysctl.conf. It is made if need be, but its directory is not.
	SysctlFile string
	// SysctlSet gives the kernel the value before the file gets it, so one that is rejected is not stored.
	SysctlSet bool
	// Reload, which is true by default, loads the whole file if it changed or the running value differs.
	Reload *bool
	// IgnoreErrors passes over names that the kernel does not know. A task for such a name is always changed.
	IgnoreErrors bool `arg:"ignoreerrors"`

	record
}

// SysctlResult is what [Sysctl] registers. Like the module's, it has only the verdict.
type SysctlResult struct {
	result.Verdict
}

// Info implements [action.ActionPlugin].
func (Sysctl) Info() action.Info { return action.Info{Name: "sysctl", Check: true} }

// Returns implements [action.Typed].
func (Sysctl) Returns() SysctlResult { return SysctlResult{} }

// Run implements [action.ActionPlugin].
func (s Sysctl) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	return s.options().Converge(ctx, req)
}

func (s Sysctl) options() sysctl.Parameter {
	return sysctl.Parameter{
		Name:         s.Name,
		Value:        given(s.record, "value", s.Value),
		State:        option.State(s.State),
		File:         s.SysctlFile,
		Set:          s.SysctlSet,
		Reload:       option.OrTrue(s.Reload),
		IgnoreErrors: s.IgnoreErrors,
	}
}
