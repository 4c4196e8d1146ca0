package builtin

import (
	"context"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/system/boot"
	"github.com/drover/drover/result"
)

// Reboot restarts the target and waits until it is back with another boot id. It
// refuses a target that is the controller itself. Its result is a [RebootResult].
type Reboot struct {
	// RebootCommand is a command line. A bare program is looked for in SearchPaths.
	// The default is shutdown or, failing that, systemctl or reboot.
	RebootCommand string
	// SearchPaths are /sbin, /bin, /usr/sbin, /usr/bin and /usr/local/sbin by default.
	SearchPaths []string
	// Msg is what shutdown tells the users.
	Msg string
	// PreRebootDelay is given to shutdown, in whole minutes. For another program, the task waits that long itself.
	PreRebootDelay time.Duration
	// PostRebootDelay passes before the first attempt to reconnect.
	PostRebootDelay time.Duration
	// RebootTimeout bounds the wait for the new boot id, and then that for TestCommand. The default is 10 minutes.
	RebootTimeout time.Duration `arg:"reboot_timeout,alias=reboot_timeout_sec"`
	// ConnectTimeout is as for [WaitForConnection].
	ConnectTimeout time.Duration `arg:"connect_timeout,alias=connect_timeout_sec"`
	// BootTimeCommand prints something that is different after each boot. The default
	// is "cat /proc/sys/kernel/random/boot_id || sysctl -n kern.boottime".
	BootTimeCommand string
	// TestCommand must succeed before the task ends. The default is "whoami".
	TestCommand string
}

// RebootResult is what [Reboot] registers.
type RebootResult struct {
	result.Verdict
	// Rebooted reports that the command to reboot was given.
	Rebooted bool `json:"rebooted"`
	// Elapsed is the seconds since then.
	Elapsed int `json:"elapsed"`
}

// Info implements [action.ActionPlugin].
func (Reboot) Info() action.Info { return action.Info{Name: "reboot", Check: true} }

// Returns implements [action.Typed].
func (Reboot) Returns() RebootResult { return RebootResult{} }

// Run implements [action.ActionPlugin].
func (r Reboot) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	report, err := boot.Reboot(ctx, req, boot.Options(r))
	return result.Outcome{Changed: report.Rebooted, Data: RebootResult{Rebooted: report.Rebooted, Elapsed: report.Elapsed}}, err
}
