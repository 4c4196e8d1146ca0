package finder

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/python/catalog"
	"github.com/drover/drover/internal/python/invoke"
	"github.com/drover/drover/internal/run/plugins"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/playbook/internal/helper"
	"github.com/drover/drover/result"
)

// This file finds action plugins that are written in Python, and runs them in a Module's place.

// actionDirs lists the folders that have action plugins, in order of priority.
func (p *Project) actionDirs() []string {
	var dirs []string
	for _, file := range p.plugins.all.current.Load().byKind[helper.Action] {
		dirs = append(dirs, path.Dir(file.path))
	}
	return slices.Compact(dirs)
}

// Replacement returns the action plugin that takes the place of the native action or the module of a name, if there is one.
// That cannot be told while loading, since a later role may bring it.
func (p Place) Replacement(ctx context.Context, name string) (Action, bool) {
	known := p.Project.known(ctx)
	if len(known.byKind[helper.Action]) == 0 && len(p.Collections) == 0 {
		return Action{}, false
	}
	_, isOwn := p.lookUp(p.Project.settings.Own, name)
	if isOwn {
		return Action{}, false
	}
	module := &Module{place: p, name: name}
	short := plugins.Short(name)
	native, isNative := p.Native(name)
	if isNative {
		module.plugin = p.ownAction(name, known)
	}
	if to := handsWorkTo[short]; module.plugin == nil && to != "" && known.action(to) != nil {
		module.plugin = &catalog.Module{Name: short, Action: "ansible.builtin." + short}
	}
	// The action "normal" runs every module that has no action plugin.
	if normal := known.action("normal"); module.plugin == nil && normal != nil && module.actionPlugin() == nil {
		if !isNative || invoke.HasModule(native.Info().Name) && p.Project.installed.InCore("action", short) == "" {
			module.plugin = normal
		}
	}
	return Action{Module: module}, module.plugin != nil
}

// handsWorkTo names the actions of Ansible's that call another by its short name. If the project
// has its own of that, Ansible's action has to run in Python too.
var handsWorkTo = map[string]string{"template": "copy", "shell": "command"}

// ownAction returns the project's action plugin that has a short name, or nil.
func (p Place) ownAction(name string, known *knownPlugins) *catalog.Module {
	for _, collection := range p.Collections {
		if file := p.collectionAction(collection, name); file != "" {
			return &catalog.Module{Name: name, Path: file, Action: collection + "." + name}
		}
	}
	return known.action(strings.TrimPrefix(name, "ansible.legacy."))
}

// action returns the action plugin of that name that belongs to no collection, or nil.
func (known *knownPlugins) action(name string) *catalog.Module {
	file := known.file(helper.Action, name)
	if file == "" {
		return nil
	}
	return &catalog.Module{Name: name, Path: file, Action: name}
}

type collectionActionKey struct{ dir, collection, name string }

// collectionAction returns the file of a collection's action plugin, or "".
func (p Place) collectionAction(collection, name string) string {
	// A native action that has the collection's full name stands for that very plugin.
	if _, native := p.Project.native[collection+"."+name]; native || name != plugins.Short(name) {
		return ""
	}
	return cached(&p.Project.collectionActions, collectionActionKey{p.Dir, collection, name}, func() string {
		stem, _ := p.InCollection(collection+"."+name, "plugins/action")
		if stem == "" || !p.Project.settings.Tree.IsFile(stem+".py") {
			return ""
		}
		return stem + ".py"
	})
}

// actionPlugin returns the action plugin that the name means, or nil if it means a module or nothing.
func (m Module) actionPlugin() *catalog.Module {
	if m.plugin != nil || m.native != nil || m.place.modulesOnly {
		return m.plugin
	}
	project := m.place.Project
	key := actionPluginKey{project.plugins.all.current.Load(), m.place.Dir, strings.Join(m.place.Collections, " "), m.name}
	if found, known := project.actionPlugins.Load(key); known {
		return found.(*catalog.Module)
	}
	found, known := project.installed.FindAction(m.name, m.place.search())
	if known { // Otherwise a task may yet install it.
		project.actionPlugins.Store(key, found)
	}
	return found
}

type actionPluginKey struct {
	among                  *knownPlugins
	dir, collections, name string
}

// bypassing matches an action plugin that runs once for all hosts.
var bypassing = regexp.MustCompile(`(?m)^\s+BYPASS_HOST_LOOP\s*=\s*True\b`)

func (m Module) runnable(ctx context.Context, found *catalog.Module) (*helper.Plugin, error) {
	file := found.Path
	if strings.Contains(found.Action, ".") {
		file = ""
	}
	return m.place.Project.runnable(helper.Action, found.Action, file, m.place.Project.known(ctx))
}

// runPlugin runs an action plugin. With async, job is what the plugin has asked to have detached, if anything.
func (m Module) runPlugin(ctx context.Context, req *action.Request, found *catalog.Module, args map[string]any, async bool) (_ result.Outcome, job *action.Detached, _ error) {
	plugin, err := m.runnable(ctx, found)
	if err != nil {
		return result.Outcome{}, nil, err
	}
	host, err := newPluginHost(m.place, req, async)
	if err != nil {
		return result.Outcome{}, nil, err
	}
	written := value.NewDict()
	for _, name := range slices.Sorted(maps.Keys(args)) {
		written.Set(name, value.Of(args[name]))
	}
	returned, err := plugin.Act(ctx, host.scope.Jinja(), host.task(ctx, m.name, written), host)
	cleanupErr := host.removeTemps(ctx)
	if errors.Is(host.refusal, errOnlyPredicted) && req.Check {
		return result.Outcome{Skipped: true, Msg: host.refusal.Error(), Via: invoke.Via, Prediction: &result.Prediction{Unknown: true}}, nil, nil
	}
	// The plugin may have caught an interceptor's refusal, which nothing gets round.
	if host.refusal != nil {
		err = host.refusal
	}
	if err != nil {
		return result.Outcome{Via: invoke.Via}, nil, err
	}
	out := pluginOutcome(plugins.Short(m.name), returned)
	out.Warnings = slices.Concat(found.Warnings, out.Warnings)
	if cleanupErr != nil {
		out.Warnings = append(out.Warnings, cleanupErr.Error())
	}
	switch {
	case jinja.Truthy(member(returned, "unreachable")):
		err = fmt.Errorf("%w: %s", connection.ErrUnreachable, decode.Text(member(returned, "msg")))
	case !out.Failed:
		err = editInventory(ctx, req, returned)
	}
	return out, host.job, err
}

func (m Module) detachPlugin(ctx context.Context, req *action.Request, found *catalog.Module, args map[string]any) (*action.Detached, error) {
	out, job, err := m.runPlugin(ctx, req, found, args, true)
	switch {
	case err != nil:
		return nil, err
	case out.Failed:
		return nil, errors.New(decode.Text(member(out.Data.(*value.Dict), "msg")))
	case job != nil:
		return job, nil
	case out.Changed:
		return nil, errors.New("the action plugin has made its change without starting a job")
	}
	return &action.Detached{Data: value.Map(out.Data.(*value.Dict)), Via: invoke.Via}, nil
}
