package playbook

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"sync"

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
func (v *varsFiles) read(era int64, naming func(fromFiles jinja.Vars) *scope.Scope) (jinja.Vars, error) {
	var read scope.Layers
	merge := v.Config.mergesVars()
	for _, entry := range v.entries {
		s := naming(scope.Stack(read, merge))
		vars, err := v.readEntry(s, era, decode.Items(entry))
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

func (v *varsFiles) readEntry(s *scope.Scope, era int64, names []any) (vars *value.Dict, err error) {
	for _, raw := range names {
		var name any
		if name, err = s.Resolve(raw); err != nil {
			return nil, err
		}
		if vars, err = v.lookUp(s, era, decode.Text(name)); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return vars, err
}

type varsNameKey struct {
	files *varsFiles
	name  string
}

// varsLook is the run's latest look at the disk for one name.
type varsLook struct {
	era    int64
	result func() (*value.Dict, error)
}

// lookUp returns the variables of the file that name means. The hosts of one era share a look.
func (v *varsFiles) lookUp(s *scope.Scope, era int64, name string) (*value.Dict, error) {
	look := func() (*value.Dict, error) {
		file, err := v.firstFile(name, path.Join(v.dir, "vars"), v.dir)
		if err != nil {
			return nil, err
		}
		// Other hosts wait for the same reading, so this one's cancellation must not end it.
		return v.currentVars(context.WithoutCancel(s.Jinja().Ctx), s, file)
	}
	cache := s.Task().Cache
	if era == 0 || cache == nil {
		return look()
	}
	key := varsNameKey{v, name}
	known, ok := cache.Load(key)
	if !ok {
		known, _ = cache.LoadOrStore(key, &varsLook{era, sync.OnceValues(look)})
	}
	if known.(*varsLook).era < era {
		known = &varsLook{era, sync.OnceValues(look)}
		cache.Store(key, known)
	}
	return known.(*varsLook).result()
}

type varsFileKey struct {
	name   string
	digest [sha256.Size]byte
}

// currentVars parses a file once for all the hosts of a run, unless a task has rewritten it since.
// Only its content tells that: the new file may have the size and the time of the old.
func (s *session) currentVars(ctx context.Context, run *scope.Scope, name string) (*value.Dict, error) {
	data, err := s.tree.ReadFile(name)
	if err != nil {
		return nil, err
	}
	key := varsFileKey{name, sha256.Sum256(data)}
	return oncePerRun(run, key, func() (*value.Dict, error) { return invfile.ParseVars(s.read(ctx), name, data) })
}
