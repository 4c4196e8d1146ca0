package playbook

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/playbook/internal/invfile"
)

// varsFiles is a play's vars_files. An entry is a name, or a list of which the first that exists is read.
type varsFiles struct {
	*playState
	entries []any
}

// read returns the files' variables. naming gives the scope of the files' names.
func (v *varsFiles) read(naming func(fromFiles jinja.Vars) *scope.Scope) (jinja.Vars, error) {
	var read scope.Layers
	merge := v.Config.mergesVars()
	for _, entry := range v.entries {
		s := naming(scope.Stack(read, merge))
		vars, err := v.readEntry(s, decode.Items(entry))
		_, undefined := errors.AsType[*jinja.UndefinedError](err)
		switch {
		case undefined: // the name needs a host, or facts that are not gathered yet
		case errors.Is(err, fs.ErrNotExist):
			s.WarnOnce("vars_files: going on without an entry: " + err.Error())
		case err != nil:
			return nil, fmt.Errorf("vars_files: %w", err)
		default:
			// The strongest layer comes first, and a later file beats an earlier one.
			read = slices.Insert(read, 0, jinja.Vars(scope.Dict{Dict: vars}))
		}
	}
	return scope.Stack(read, merge), nil
}

func (v *varsFiles) readEntry(s *scope.Scope, names []any) (vars *value.Dict, err error) {
	for _, raw := range names {
		var name any
		if name, err = s.Resolve(raw); err != nil {
			return nil, err
		}
		var file string
		if file, err = v.firstFile(decode.Text(name), path.Join(v.dir, "vars"), v.dir); err == nil {
			// Other hosts wait for the same reading, so this one's cancellation must not end it.
			return v.currentVars(context.WithoutCancel(s.Jinja().Ctx), s, file)
		}
	}
	return nil, err
}

type varsFileKey struct {
	name           string
	size, modified int64
}

// currentVars parses a file once for all the hosts of a run, unless a task has rewritten it since.
func (s *session) currentVars(ctx context.Context, run *scope.Scope, name string) (*value.Dict, error) {
	info, err := s.tree.Stat(name)
	if err != nil {
		return nil, err
	}
	key := varsFileKey{name, info.Size(), info.ModTime().UnixNano()}
	return oncePerRun(run, key, func() (*value.Dict, error) { return invfile.ReadVarsFile(s.read(ctx), name) })
}
