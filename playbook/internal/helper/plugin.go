package helper

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/drover/drover/internal/run/hosts"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/safety/lifetime"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

// Kind is a kind of plugin, as Ansible names it.
type Kind string

// The kinds that the helper runs.
const (
	Action    Kind = "action"
	Filter    Kind = "filter"
	Inventory Kind = "inventory"
	Lookup    Kind = "lookup"
	Test      Kind = "test"
	Vars      Kind = "vars"
)

// Module is the kind of a folder of modules. Plugins only ask whether there is one of some name.
const Module Kind = "module"

// Kinds lists those that the helper runs.
var Kinds = []Kind{Action, Filter, Inventory, Lookup, Test, Vars}

// How long a plugin may go without a word, unless a timeout says otherwise. A filter
// only computes, while the other kinds may be waiting for a service.
const (
	functionLimit = time.Minute
	otherLimit    = 30 * time.Minute
)

// Search is where plugins are beside the configured folders. It never changes: a project that grows gets a new one.
type Search struct {
	// Folders are those of playbooks and roles. The first has priority.
	Folders map[Kind][]string
	// Playbooks are the folders that may have collections in them.
	Playbooks []string
}

// Plugin is a plugin that is written in Python.
type Plugin struct {
	Project *Project
	Search  *Search
	Kind    Kind
	// Name is what Ansible's loader knows it by.
	Name string
	// File is its source, or empty for a collection's plugin.
	File string
}

// call is a request to a plugin.
type call struct {
	// do names what Python is to do with members.
	do      string
	members *value.Dict
	jinja   jinja.Context
	host    Host
	// inventory is as in [authored.Entities].
	inventory func(read func(*hosts.Graph))
}

// run makes a call in the helper of ctx's run, or in one of its own outside a run.
func (p Plugin) run(ctx context.Context, request call) (any, error) {
	leave, err := request.jinja.EnterForeign()
	if err != nil {
		return nil, err
	}
	defer leave()
	h, release := p.Project.helper(ctx)
	defer release()
	workers := h.shared
	if request.do == "lookup" || request.do == "action" {
		// These often keep things in globals. As in Ansible, no other task sees that.
		var releaseOwn func()
		workers, releaseOwn = lifetime.Keep(scope.TaskOf(request.jinja.Ctx).Life, ownPool{h, p.Kind}, h.newPool)
		defer releaseOwn()
	}
	request.jinja.Ctx = cmp.Or(request.jinja.Ctx, ctx)
	limit := p.limit(request.jinja.Ctx)
	converse := func(worker *process, do string, members *value.Dict) (any, error) {
		c := &conversation{
			helper: h, process: worker, limit: limit, host: request.host, inventory: request.inventory,
			jinja: request.jinja, vaulted: request.jinja.Vaulted(), keepsAuthored: p.Kind == Vars || p.Kind == Inventory,
		}
		c.hand(jinja.Scoped{Vars: cmp.Or[jinja.Vars](request.jinja.Vars, scope.Layers{})})
		members.Set("do", do)
		return c.converse(ctx, worker.request(p, members))
	}
	worker, err := workers.take(ctx, p, limit, func(worker *process) error {
		_, err := converse(worker, "load", value.NewDict())
		return err
	})
	if err != nil {
		return nil, jinja.Refusal{Err: err}
	}
	defer workers.put(worker)
	return converse(worker, request.do, request.members)
}

// ownPool is the key of a task's workers for one kind of plugin.
type ownPool struct {
	helper *helper
	kind   Kind
}

func (p *Project) helper(ctx context.Context) (h *helper, release func()) {
	var life *lifetime.Span
	if run := lifetime.RunOf(ctx); run != nil {
		life = &run.Span
	}
	return lifetime.Keep(life, p, p.newHelper)
}

func (p Plugin) limit(ctx context.Context) time.Duration {
	byKind := otherLimit
	if p.Kind == Filter || p.Kind == Test {
		byKind = functionLimit
	}
	return cmp.Or(lifetime.TimeoutOf(ctx), p.Project.Timeout, byKind)
}

// Load returns an error unless the plugin can be imported.
func (p Plugin) Load(ctx context.Context) error {
	_, err := p.run(ctx, call{do: "load", members: value.NewDict()})
	return err
}

// Names returns the names of the filters or tests in the File of a Plugin that has no Name.
// An error is remembered until the run ends, so that a broken file is imported once.
func (p Plugin) Names(ctx context.Context) ([]string, error) {
	key := Plugin{Kind: p.Kind, File: p.File}
	if names, known := p.Project.names.Load(key); known {
		return names.([]string), nil
	}
	h, release := p.Project.helper(ctx)
	defer release()
	if err, failed := h.unlisted.Load(key); failed {
		return nil, err.(error)
	}
	listed, err := p.run(ctx, call{do: "names", members: value.NewDict()})
	if err != nil {
		if ctx.Err() == nil {
			h.unlisted.Store(key, err)
		}
		return nil, err
	}
	names := decode.Texts(decode.Items(listed))
	p.Project.names.Store(key, names)
	return names, nil
}

// Call is the filter or test, as a [jinja.ForeignFunc].
func (p Plugin) Call(c *jinja.Call, args []any, kwargs *value.Dict) (any, error) {
	members := value.NewDict("args", jinja.Tuple(args), "kwargs", pairsOf(kwargs))
	return p.run(contextOf(c), call{do: "function", members: members, jinja: c.Context})
}

// Lookup runs the lookup. basedir is the playbook's folder.
func (p Plugin) Lookup(c *jinja.Call, basedir string, terms []any, options *value.Dict) ([]any, error) {
	members := value.NewDict("args", jinja.Tuple(terms), "kwargs", pairsOf(options), "basedir", basedir)
	found, err := p.run(contextOf(c), call{do: "lookup", members: members, jinja: c.Context})
	switch found := found.(type) {
	case nil:
		return []any{}, err
	case []any:
		return found, nil
	case jinja.Tuple:
		return found, nil
	}
	// An older Ansible's lookup() gives it as it is.
	return []any{found}, nil
}

// pairsOf returns keyword arguments in a form that lets a plugin have one that is undefined.
func pairsOf(d *value.Dict) jinja.Tuple {
	pairs := jinja.Tuple{}
	for key, member := range d.All() {
		pairs = append(pairs, jinja.Tuple{key, member})
	}
	return pairs
}

func contextOf(c *jinja.Call) context.Context { return cmp.Or(c.Ctx, context.Background()) }

// String describes the plugin for a message.
func (p Plugin) String() string {
	if p.File == "" {
		return fmt.Sprintf("the %s plugin %s", p.Kind, p.Name)
	}
	return fmt.Sprintf("the %s plugin %s", p.Kind, p.File)
}
