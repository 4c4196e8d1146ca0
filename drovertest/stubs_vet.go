package drovertest

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/shell"
	"github.com/drover/drover/internal/run/ability"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/plugins"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

// The library's actions check their arguments before they look at anything. So a stub
// reaches those checks by a rehearsal: it runs the real action with a connection, a
// source of files and a context that all stop it. An error before the first stop is the
// arguments' fault. The program's own actions may do anything, and are never rehearsed.

// vet returns the fault that a stubbed action finds in its arguments, and whether
// it turns out to be skipped in check mode. dialer, which may be nil, is not used to connect.
func vet(ctx context.Context, req *action.Request, real action.ActionPlugin, dialer connection.Dialer) (skipped bool, err error) {
	name := real.Info().Name
	// Assert has nothing to check, and its conditions may call lookups.
	if !isModule(real) && (!isBuiltin(real) || name == "assert") {
		return false, nil
	}
	host, _ := dialer.(*Host)
	manager := host.managerOf(name)
	r, err := rehearse(ctx, req, real, manager)
	if _, isFrontEnd := frontEnds[name]; isFrontEnd && err == nil && r.module == nil && !r.handedOn {
		return false, vetFrontEnd(ctx, req, real, manager)
	}
	return req.Check && r.module != nil && lacksCheckMode(*r.module), err
}

// vetFrontEnd is vet for a package or service action that has stopped to ask the host for its
// manager. If the host's facts do not name that either, the arguments must suit one of the usual.
func vetFrontEnd(ctx context.Context, req *action.Request, real action.ActionPlugin, manager string) error {
	managers := frontEnds[real.Info().Name].managers
	if manager != "" && real.Info().Name == "package" {
		managers = []string{manager}
	}
	args := decode.Given(real)
	return vetAny(managers, func(manager string) error {
		if manager == "sysvinit" {
			// The native action checks the options of an init script only when it has found one.
			return vetBackEnd(args, manager)
		}
		chosen, err := action.Bind(real, req.Vars, map[string]any{"use": manager})
		if err == nil {
			_, err = rehearse(ctx, req, chosen, manager)
		}
		return err
	})
}

func lacksCheckMode(m ability.Module) bool {
	declared := declarationOf(m)
	if declared == nil {
		return false
	}
	unguarded := m.Args["creates"] == nil && m.Args["removes"] == nil
	return !declared.Check || unguarded && slices.Contains(commandActions, plugins.Short(m.Name))
}

func isBuiltin(p action.ActionPlugin) bool { return isOfPackage(p, "/builtin") }

func isModule(p action.ActionPlugin) bool { return isOfPackage(p, "/python") }

// isOfPackage reports whether p's type is declared in a package below action. They are not
// imported, since their own tests use this package.
func isOfPackage(p action.ActionPlugin, folder string) bool {
	t := reflect.TypeOf(p)
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.PkgPath() == reflect.TypeFor[action.Info]().PkgPath()+folder
}

// isOfLibrary reports whether p is one of drover's own actions, perhaps within the loader's wrappers.
func isOfLibrary(p action.ActionPlugin) bool {
	if wrapper, ok := p.(authored.Wrapper); ok {
		return isOfLibrary(wrapper.Inner(authored.Seal{}))
	}
	return isBuiltin(p) || isModule(p)
}

// A rehearsal is all that an action can reach while it is rehearsed: its connection, its files and its Prompter.
type rehearsal struct {
	stopped atomic.Bool
	// handedOn reports that the action has found its back end.
	handedOn bool
	// module is the one of Ansible's that the action would have run, or nil.
	module *ability.Module
}

var errStopped = errors.New("the action is stubbed")

// rehearse runs one of the library's actions until it is stopped. manager is as for vetModule.
func rehearse(ctx context.Context, req *action.Request, real action.ActionPlugin, manager string) (*rehearsal, error) {
	r := new(rehearsal)
	ctx, cancel := context.WithCancelCause(ctx)
	cancel(errStopped) // Nothing waits.
	own := *req
	own.Conn = r
	own.Prompt = func(context.Context, string, bool) (string, error) { return "", r.stop() }
	own.Stdout = io.Discard
	own.Stderr = io.Discard
	own.Verbosity = -1 // Below any that debug would evaluate its expression at.
	own.Actions = r.backEnds(req.Actions)
	_, err := withFiles(real, r).Run(ctx, &own)
	switch {
	case r.module != nil:
		return r, vetModule(*r.module, manager)
	case r.stopped.Load(), errors.Is(err, errStopped), errors.Is(err, context.Canceled):
		return r, nil
	}
	return r, err
}

// withFiles returns a copy of p that reads its sources from fsys, if it has such a field.
func withFiles(p action.ActionPlugin, fsys fs.FS) action.ActionPlugin {
	original := reflect.Indirect(reflect.ValueOf(p))
	own := reflect.New(original.Type()).Elem()
	own.Set(original)
	if field := own.FieldByName("FS"); field.IsValid() {
		field.Set(reflect.ValueOf(fsys))
	}
	return own.Interface().(action.ActionPlugin)
}

// backEnds returns the rehearsal's Request.Actions, which stops at a back end of the program's own. find may be nil.
func (r *rehearsal) backEnds(find func(string) (action.ActionPlugin, bool)) func(string) (action.ActionPlugin, bool) {
	return func(name string) (action.ActionPlugin, bool) {
		r.handedOn = true
		if find == nil {
			return nil, false
		}
		found, ok := find(name)
		if ok && !isOfLibrary(found) {
			return unrehearsed{found.Info()}, true
		}
		return found, ok
	}
}

// unrehearsed takes the place of an action that is not run, whatever its arguments.
type unrehearsed struct{ info action.Info }

func (u unrehearsed) Info() action.Info { return u.info }

func (u unrehearsed) BindArgs(map[string]any) (action.ActionPlugin, error) { return u, nil }

func (unrehearsed) Run(context.Context, *action.Request) (result.Outcome, error) {
	return result.Outcome{}, errStopped
}

func (r *rehearsal) stop() error {
	r.stopped.Store(true)
	return shell.Refused(errStopped)
}

func (r *rehearsal) Exec(context.Context, *connection.Cmd) (connection.Exit, error) {
	return connection.Exit{}, r.stop()
}

func (r *rehearsal) Unwrap(context.Context) (connection.Connection, error) { return nil, r.stop() }

func (r *rehearsal) Reset(context.Context) error { return r.stop() }

func (r *rehearsal) Close() error { return nil }

func (r *rehearsal) Open(string) (fs.File, error) { return nil, r.stop() }

func (r *rehearsal) RefuseModule(_ context.Context, m ability.Module) error {
	r.module = &m
	return errStopped
}
