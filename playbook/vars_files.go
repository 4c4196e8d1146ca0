package playbook

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/drover/drover/internal/decode"
	"github.com/drover/drover/internal/invfile"
	"github.com/drover/drover/internal/jinja"
	"github.com/drover/drover/internal/scope"
	"github.com/drover/drover/internal/value"
)

// varsFiles is a play's vars_files. An entry is a name, or a list of which the first that exists is read.
type varsFiles struct {
	*playState
	entries []any
}

type varsFileKey struct {
	play *playState
	name string
}

// read returns the files' variables for the host and task that outer describes.
func (v *varsFiles) read(outer func(fromFiles jinja.Vars) *scope.Scope) (jinja.Vars, error) {
	s := outer(nil)
	var read scope.Layers
	for _, entry := range v.entries {
		vars, err := v.readEntry(s, outer, read, listOf(entry))
		if _, undefined := errors.AsType[*jinja.UndefinedError](err); undefined {
			continue // the name needs a host, or facts that are not gathered yet
		}
		if err != nil {
			return nil, fmt.Errorf("vars_files: %w", err)
		}
		read = slices.Insert(read, 0, jinja.Vars(scope.Dict{Dict: vars}))
	}
	return read, nil
}

func (v *varsFiles) readEntry(s *scope.Scope, outer func(jinja.Vars) *scope.Scope, earlier scope.Layers, names []any) (vars *value.Dict, err error) {
	for _, raw := range names {
		name := raw
		if deferred(raw) {
			if name, err = outer(earlier).Resolve(raw); err != nil {
				return nil, err
			}
		}
		vars, err = oncePerRun(s, varsFileKey{v.playState, decode.Text(name)}, func() (*value.Dict, error) {
			file, err := v.firstFile(decode.Text(name), path.Join(v.dir, "vars"), v.dir)
			if err != nil {
				return nil, err
			}
			return invfile.ReadVarsFile(v.session.read(context.Background()), file)
		})
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return vars, err
}
