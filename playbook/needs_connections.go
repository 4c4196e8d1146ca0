package playbook

import (
	"cmp"
	"context"
	"path"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/posix/shell"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/playbook/internal/routes"
)

// This file notes the connections and become methods that are named and lacking.

// A way is a kind of need that says how a task gets to run on a host.
type way struct {
	kind, keyword, variable string
	// judge returns how a name is provided, and the error of a run unless that is natively.
	judge func(v *survey, name string) (Support, error)
}

var ways = []way{
	{"connection", "connection", "ansible_connection", (*survey).judgeConnection},
	{"become", "become_method", "ansible_become_method", (*survey).judgeBecome},
}

func (v *survey) judgeConnection(name string) (Support, error) {
	if err := routes.CheckBuiltin(name); err != nil && v.Connections[name] == nil {
		return Missing, err
	}
	return Native, nil
}

// judgeBecome takes the steps of a run, as far as they need no host.
func (v *survey) judgeBecome(name string) (Support, error) {
	empty := scope.New(context.Background(), &scope.Task{})
	as, err := new(authored.Task).BecomeOn(empty, empty, &connection.Become{Method: name})
	if err == nil {
		client := shell.New(shell.Config{}) // It starts nothing until it is given a command.
		defer client.Close()
		_, err = client.Become(shell.Become{Method: as.Method})
	}
	switch {
	case err == nil:
		return Native, nil
	case len(v.Connections) > 0:
		return Unknown, err // The program's connections may have methods of their own.
	}
	return Missing, err
}

// lacking returns the need for a written name, if that is literal and drover lacks it.
func (w way) lacking(v *survey, written any) (needKey, bool) {
	name, _ := written.(string)
	if name == "" {
		return needKey{}, false
	}
	support, err := w.judge(v, name)
	if err == nil {
		return needKey{}, false
	}
	return needKey{w.kind, name, support, err.Error()}, true
}

// waysOf notes what the keywords and variables of a play, a role's entry, a block or a task name.
func (v *survey) waysOf(f *fields) {
	if v == nil {
		return
	}
	for _, w := range ways {
		// In a role's entry, a key that is no keyword is a variable.
		for _, node := range []*yaml.Node{f.get(w.keyword), f.get("vars").Get(w.variable), f.node.Get(w.variable)} {
			if need, lacks := w.lacking(v, node.Value()); lacks {
				v.add(jinja.Pos(node.Pos), need)
			}
		}
	}
}

// waysOfRole notes what a role's defaults and vars name.
func (v *survey) waysOfRole(p *place, r *role) {
	if v == nil {
		return
	}
	source := func(kind, from string) func() string {
		return func() string {
			file, _ := p.roleFile(r, kind, from) // It may be a folder of files.
			return cmp.Or(file, path.Join(r.root, kind, cmp.Or(from, "main")))
		}
	}
	v.waysIn(r.defaults, source("defaults", r.DefaultsFrom))
	v.waysIn(r.vars, source("vars", r.VarsFrom))
}

// waysIn notes what the variables of a file name. They keep no places, so the file is looked at again for a need.
func (v *survey) waysIn(vars *value.Dict, source func() string) {
	for _, w := range ways {
		written, _ := vars.Get(w.variable)
		need, lacks := w.lacking(v, written)
		if !lacks {
			continue
		}
		pos := jinja.Pos{File: source()}
		if node := v.outline(pos.File).Get(w.variable); node != nil {
			pos.Line = node.Pos.Line
		}
		v.add(pos, need)
	}
}
