package drovertest

import (
	"context"
	"io"
	"regexp"
	"strconv"
	"time"

	"github.com/drover/drover/drovertest/internal/history"
	"github.com/drover/drover/internal/run/hosts"
)

// Reboot restarts a machine, as builtin.Reboot and the command "reboot" do. Its connections and
// jobs end, and it cannot be reached for RebootTime. It then runs the units that are
// enabled, and has the name and the kernel parameters that its files give it.
func (h *Host) Reboot() {
	h.t.Helper()
	if h.isMachine("Reboot") {
		h.reboot(history.Seeding(h.life))
	}
}

func (h *Host) reboot(ctx context.Context) {
	h.mu.Lock()
	h.bootsUntil = time.Now().Add(h.RebootTime)
	for _, job := range h.running {
		job.kill()
	}
	h.mu.Unlock()
	h.cut()
	h.report(h.machine.Reboot(ctx))
}

// rebootCommand has as its groups the seconds of a sleep before it, and shutdown's minutes.
var rebootCommand = regexp.MustCompile(`^(?s)(?:sleep (\d+) *(?:&&|;) *)?(?:/\S*/)?(?:reboot|systemctl reboot|shutdown -r (?:now|\+?(\d+))(?: .*)?)$`)

// rebootRule returns a machine's own answer to a command that restarts it.
func (h *Host) rebootRule(ctx context.Context, call Call) (Rule, bool) {
	match := rebootCommand.FindStringSubmatch(call.Line)
	if h.machine == nil || match == nil {
		return Rule{}, false
	}
	if hosts.IsLocalhost(h.Name) {
		return Rule{Code: 1, Stderr: "that would reboot the controller\n"}, true
	}
	if user, err := h.identify(h.account(call.User)); err != nil || !user.IsRoot() {
		return Rule{Code: 1, Stderr: "Failed to reboot system: Access denied\n"}, true
	}
	// A group that is empty means no wait.
	seconds, _ := strconv.Atoi(match[1])
	minutes, _ := strconv.Atoi(match[2])
	return Rule{Delay: time.Duration(seconds) * time.Second, Run: func(context.Context, Call, io.Writer, io.Writer) int {
		if minutes == 0 {
			h.reboot(ctx)
			return 0
		}
		h.jobs.Go(func() {
			select {
			case <-time.After(time.Duration(minutes) * time.Minute):
				h.reboot(ctx)
			case <-h.life.Done():
			}
		})
		return 0
	}}, true
}
