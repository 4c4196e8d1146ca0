package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/action/builtin/internal/system/accounts"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/result"
)

// Group manages a group of accounts on Linux. Its result is a [GroupResult].
type Group struct {
	Name string `arg:"name,required"`
	// State is [Present], the default, or [Absent].
	State State `arg:"state,choices=present|absent"`
	GID   *int  `arg:"gid"`
	// NonUnique allows a GID that another group has.
	NonUnique bool
	// System, GIDMin and GIDMax choose the range of a new group's id.
	System bool
	GIDMin *int `arg:"gid_min"`
	GIDMax *int `arg:"gid_max"`
	// Force removes a group even if it is a user's primary one.
	Force bool
	// Local is refused if it is set.
	Local bool
}

// GroupResult is what [Group] registers.
type GroupResult struct {
	Name   string `json:"name"`
	State  State  `json:"state"`
	GID    int    `json:"gid"`
	System bool   `json:"system"`
}

// Info implements [action.ActionPlugin].
func (Group) Info() action.Info { return action.Info{Name: "group", Check: true} }

// Run implements [action.ActionPlugin].
func (g Group) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	switch {
	case g.Local:
		return result.Outcome{}, unsupported(g, "local", "")
	case g.NonUnique && g.GID == nil:
		return result.Outcome{}, errors.New("non_unique needs gid")
	}
	observe := "say group; entries group " + quote.Word(g.Name) + "\n"
	said, err := probe.Run(ctx, req.Conn, accounts.GetentFunction+accountTools+observe)
	if err != nil {
		return result.Outcome{}, err
	}
	plan, err := g.plan(said)
	if err != nil {
		return result.Outcome{}, err
	}
	if exists := accountEntry(said["group"], g.Name, 3) != nil; req.Check && exists == (g.State == Absent) {
		return plan.outcome(g.Name, nil), nil
	}
	if plan.changed && !req.Check {
		if said, err = plan.apply(ctx, req, accounts.GetentFunction, observe); err != nil {
			return result.Outcome{Data: map[string]any{"name": g.Name}}, err
		}
	}
	return plan.outcome(g.Name, g.data(said)), nil
}

func (g Group) data(said probe.Answers) any {
	res := GroupResult{Name: g.Name, State: cmp.Or(g.State, Present), System: g.System}
	entry := accountEntry(said["group"], g.Name, 3)
	if entry == nil {
		return sysData(res, "gid system")
	}
	res.GID = accountID(entry[2])
	return res
}

func (g Group) plan(said probe.Answers) (*sysPlan, error) {
	busyBox, err := usesBusyBox(g, said)
	if err != nil {
		return nil, err
	}
	plan, entry := new(sysPlan), accountEntry(said["group"], g.Name, 3)
	var argv sysFlags
	var beyondBusyBox map[string]bool
	switch {
	case g.State == Absent && entry != nil:
		plan.note("state", Present, Absent)
		argv, beyondBusyBox = sysFlags{"groupdel"}, map[string]bool{"force": g.Force}
		argv.when(g.Force, "-f")
	case g.State != Absent && entry == nil:
		plan.note("state", Absent, Present)
		argv, beyondBusyBox = g.addition(busyBox), map[string]bool{"non_unique": g.NonUnique, "gid_min": g.GIDMin != nil, "gid_max": g.GIDMax != nil}
	case g.State != Absent && g.GID != nil && *g.GID != accountID(entry[2]):
		plan.note("gid", entry[2], *g.GID)
		argv, beyondBusyBox = sysFlags{"groupmod", "-g", fmt.Sprint(*g.GID)}, map[string]bool{"gid": true}
		argv.when(g.NonUnique, "-o")
	default:
		return plan, nil
	}
	if busyBox {
		argv[0], err = strings.TrimPrefix(argv[0], "group")+"group", refuseOnBusyBox(g, beyondBusyBox) // addgroup, delgroup
	}
	argv.when(!busyBox || argv[0] != "delgroup", "--")
	plan.run(append(argv, g.Name)...)
	return plan, err
}

func (g Group) addition(busyBox bool) sysFlags {
	argv := sysFlags{"groupadd"}
	argv.number("-g", "", g.GID)
	argv.when(g.NonUnique, "-o")
	argv.when(g.System && busyBox, "-S")
	argv.when(g.System && !busyBox, "-r")
	argv.number("-K", "GID_MIN=", g.GIDMin)
	argv.number("-K", "GID_MAX=", g.GIDMax)
	return argv
}
