package services

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/action/builtin/internal/system"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/format/kv"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/run/ability"
	"github.com/drover/drover/result"
)

// A Script is a service with an init script, as it is wanted. Its fields are those of builtin.Service.
type Script struct {
	Name      string
	State     option.State
	Enabled   *bool
	Arguments string
	Pattern   string
	Sleep     time.Duration
	Options   map[string]any
}

// A scriptPlan is what will change, with the commands that do it.
type scriptPlan struct {
	system.Plan
	system.Script
}

// ErrSystemdRuns reports that nothing was done, as the service belongs to systemd.
var ErrSystemdRuns = errors.New("the target runs systemd")

// servicePrelude defines init, which runs the script of the service $_s, and status.
// init leaves the locale alone, since a daemon inherits it.
const servicePrelude = `cd /
_locale=
init() { if has service; then theirs $_locale service "$_s" "$@"; else theirs $_locale "/etc/init.d/$_s" "$@"; fi; }
status() {
_locale=LC_ALL=C
init status 2>&1 && say success || [ $? -lt 126 ] || give_up "the status of $_s could not be asked"
}
`

const serviceObserve = `[ ! -d /run/systemd/system ] || say systemd
if ! is_linux || [ -d /run/openrc ] || [ -e "/etc/init/$_s.conf" -a -x /sbin/initctl ]; then say foreign; fi
[ -f "/etc/init.d/$_s" ] || stop
for _l in /etc/rc[2-5S].d/S[0-9][0-9]"$_s"; do [ ! -L "$_l" ] || say enabled; done
for _l in /etc/rc?.d/[SK][0-9][0-9]"$_s"; do [ ! -L "$_l" ] || say linked; done
for _t in update-rc.d chkconfig; do ! has $_t || say $_t; done
`

// Converge makes the service so or, in check mode, predicts that. moves reports that it has to
// start, stop or reload. Unless it is told to insist, it returns [ErrSystemdRuns] on a target that does.
func (s Script) Converge(ctx context.Context, req *action.Request, insist bool) (out result.Outcome, moves bool, err error) {
	if strings.Contains(s.Name, "/") || strings.HasPrefix(s.Name, "-") {
		return result.Outcome{}, false, serviceMissing(s.Name)
	}
	if _, onlyUnits, err := connection.As[ability.Services](ctx, req.Conn); onlyUnits || err != nil {
		return result.Outcome{}, false, cmp.Or(err, ErrSystemdRuns)
	}
	prelude := "_s=" + quote.Word(s.Name) + "\n" + servicePrelude
	observe := serviceObserve
	if s.State != "" && s.Pattern == "" {
		observe += "say report; status"
	}
	said, err := probe.Run(ctx, req.Conn, prelude+observe)
	if err == nil {
		err = s.checkScript(said, insist)
	}
	if err != nil {
		return result.Outcome{}, false, err
	}
	plan := new(scriptPlan)
	if err := s.planBoot(plan, said); err != nil {
		return result.Outcome{}, false, err
	}
	moves, err = s.planRunning(ctx, req, plan, said)
	if err == nil && plan.Changed && !req.Check {
		_, err = plan.Apply(ctx, req.Conn, prelude, "")
	}
	if err != nil {
		return result.Outcome{}, false, err
	}
	return plan.Outcome(s.Name, nil), moves, nil
}

func (s Script) checkScript(said probe.Answers, insist bool) error {
	switch {
	case said.Has("systemd") && !insist:
		return ErrSystemdRuns
	case said.Has("foreign"):
		return option.Refuse("service", "use", "the target has neither systemd nor System V init scripts")
	case len(s.Options) > 0:
		return &action.UnsupportedError{Action: "service", Options: slices.Sorted(maps.Keys(s.Options)), Reason: "with init scripts"}
	case s.Name == "":
		return errors.New("missing required arguments: name")
	case s.State == "" && s.Enabled == nil:
		return errors.New("one of the following is required: state, enabled")
	case said.Has("stopped"):
		return serviceMissing(s.Name)
	}
	return nil
}

func (s Script) planBoot(plan *scriptPlan, said probe.Answers) error {
	if s.Enabled == nil || *s.Enabled == said.Has("enabled") {
		return nil
	}
	plan.Note("enabled", !*s.Enabled, *s.Enabled)
	switch {
	case said.Has("update-rc.d") && !said.Has("linked"):
		plan.Run("update-rc.d", s.Name, "defaults")
	case said.Has("update-rc.d"):
		plan.Run("update-rc.d", s.Name, map[bool]string{true: "enable", false: "disable"}[*s.Enabled])
	case said.Has("chkconfig"):
		plan.Run("chkconfig", "--add", s.Name)
		plan.Run("chkconfig", s.Name, map[bool]string{true: "on", false: "off"}[*s.Enabled])
	default:
		return option.Refuse("service", "enabled", "the target has neither update-rc.d nor chkconfig")
	}
	return nil
}

// planRunning reports whether the service has to start, stop or reload.
func (s Script) planRunning(ctx context.Context, req *action.Request, plan *scriptPlan, said probe.Answers) (bool, error) {
	words, err := kv.Split(s.Arguments)
	if err != nil {
		return false, fmt.Errorf("cannot split arguments into words: %w", err)
	}
	running, err := s.isRunning(ctx, req, said)
	verb := serviceVerb(s.State, running)
	if err != nil || verb == "" {
		return false, err
	}
	plan.Note("state", map[bool]option.State{true: option.Started, false: option.Stopped}[running], s.State)
	if verb == "restart" {
		verb = "start"
		// A script that complains as it stops must not leave the service down.
		plan.RunText(quote.Words(append([]string{"init", "stop"}, words...)...)+" || :", "")
		if s.Sleep > 0 {
			plan.Call("sleep", fmt.Sprint(int(math.Ceil(s.Sleep.Seconds()))))
		}
	}
	plan.Call(append([]string{"init", verb}, words...)...)
	return true, nil
}

// serviceDown matches scripts that report a stopped service with a status of 0.
var serviceDown = regexp.MustCompile(`(?i)\b(not running|is stopped|is down|dead but)\b`)

func (s Script) isRunning(ctx context.Context, req *action.Request, said probe.Answers) (bool, error) {
	if s.Pattern == "" || s.State == "" {
		return said.Has("success") && (len(said.Lines("report")) > 1 || !serviceDown.MatchString(said["report"])), nil
	}
	// The pattern stays here, and the service's name too, or this script would match.
	list, err := probe.Run(ctx, req.Conn, `say pid; echo $$; say list
list() { ps -A -ww -o pid= -o args= 2>/dev/null || ps -o pid,args; }
if has ps; then need list
else for _p in /proc/[0-9]*; do printf '%s ' "${_p##*/}"; tr '\0\n' '  ' <"$_p/cmdline" || [ ! -r "$_p/cmdline" ] || exit; echo; done; fi`)
	return slices.ContainsFunc(list.Lines("list"), func(line string) bool {
		pid, command, _ := strings.Cut(strings.TrimSpace(line), " ")
		// A subshell of the script has its text too.
		return pid != list.Text("pid") && !strings.Contains(command, "say pid; echo") && strings.Contains(command, s.Pattern)
	}), err
}
