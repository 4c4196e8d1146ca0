package builtin

import (
	"context"
	"net"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// AddHost adds a host to the run's inventory, or updates one, for later plays and
// for delegation. It runs once for a batch: loop over hosts to add several.
type AddHost struct {
	// Name may end in ":port", which sets ansible_ssh_port.
	Name   string   `arg:"name,required,alias=host|hostname"`
	Groups []string `arg:"groups,alias=group|groupname"`
	// Vars may hold Template and Expr values, which are evaluated now.
	Vars map[string]any `arg:",rest,ordered"`
	// Dialer reaches the host. In a loaded play, connection variables do if it is nil.
	Dialer connection.Dialer `arg:"-"`
}

// Info implements [action.ActionPlugin].
func (a AddHost) Info() action.Info {
	// A journal cannot hold a Dialer.
	return action.Info{Name: "add_host", Check: true, Once: true, Sets: action.SetsGroups, Pure: true, Reloads: a.Dialer != nil}
}

// Returns implements [action.Typed].
func (AddHost) Returns() result.Outcome { return result.Outcome{} }

// Run implements [action.ActionPlugin].
func (a AddHost) Run(_ context.Context, req *action.Request) (result.Outcome, error) {
	vars, err := evaluated(req, a.Vars)
	if err != nil {
		return result.Outcome{}, err
	}
	add := result.AddHost{Name: a.Name, Vars: vars, Groups: []string{}}
	if name, port, err := net.SplitHostPort(a.Name); err == nil {
		if number, err := strconv.Atoi(port); err == nil {
			add.Name = name
			vars["ansible_ssh_port"] = number
		}
	}
	for _, group := range a.Groups {
		group = strings.TrimSpace(group)
		if group != "" && !slices.Contains(add.Groups, group) {
			add.Groups = append(add.Groups, group)
		}
	}
	if a.Dialer != nil {
		add.Dialer = a.Dialer
	}
	shown := map[string]any{"host_name": add.Name, "groups": add.Groups, "host_vars": vars}
	return result.Outcome{
		Changed: a.Dialer != nil || differs(req.Vars, add),
		Data:    map[string]any{"add_host": shown},
		Effects: []result.Effect{add},
	}, nil
}

// differs reports whether the inventory lacks anything that add would give it.
func differs(vars action.Vars, add result.AddHost) bool {
	listed := scope.Of(vars).Task().Listed
	if listed == nil {
		return true
	}
	own, known := listed(add.Name)
	if !known || !inGroups(vars, add.Name, add.Groups) {
		return true
	}
	for name, want := range add.Vars {
		have, ok := scope.Dict{Dict: own}.Var(name)
		if !ok || !reflect.DeepEqual(value.Plain(have), value.Plain(want)) {
			return true
		}
	}
	return false
}

func inGroups(vars action.Vars, host string, groups []string) bool {
	current, _ := action.Get[[]string](vars, "hostvars", host, "group_names")
	return !slices.ContainsFunc(groups, func(group string) bool { return group != "all" && !slices.Contains(current, group) })
}
