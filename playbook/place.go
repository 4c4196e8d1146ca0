package playbook

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/playsource"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

// playState is what all the tasks of one play share.
type playState struct {
	*session
	dir     string // playbook_dir
	project *authored.Project
	top     *playsource.Play
	vars    *value.Dict
}

// place is where in a play something is being loaded: all that it inherits. A
// place is copied, never changed, on the way in.
type place struct {
	*playState
	found       *findings
	expansion   *expansion
	role        *role
	files       []string // the task files being read, outermost first
	imports     []string // those of them since the last run-time include
	written     string   // the innermost, as its import or include names it
	defaults    []any    // module_defaults, outermost first
	collections []string
	handlers    bool // in a list of handlers
	byHandler   bool // in a file that a handler includes
	// run is what the run-time include around the place knows. It is nil outside one.
	run *includeRun
	// shared, if not nil, is the part of a source that all the tasks of the innermost file have in common.
	shared *authored.Place

	// The engine hands these down itself. They are kept for what is evaluated
	// while loading, and for the handlers of roles.
	blockVars *value.Dict
	when      action.All
	around    *level // since the play, or the last run-time include
}

// level is an entry around a place, as a task that has nothing but the keywords which it hands down.
type level struct {
	task  executor.Task
	outer *level
}

// wrap returns t inside blocks that have the keywords of l and of the levels around it.
func (l *level) wrap(t executor.Task) executor.Task {
	for ; l != nil; l = l.outer {
		block := l.task
		block.Block = &executor.Block{Tasks: []executor.Task{t}}
		t = block
	}
	return t
}

// findings is what imported roles add to the play.
type findings struct {
	handlers []executor.Task
	exposed  []*authored.Role
}

// within returns the place inside an entry that has these fields, and the entry as a
// task with those keywords that a block can have too. pos is the entry's position.
func (p *place) within(ctx context.Context, f *fields, pos yaml.Pos) (*place, executor.Task, error) {
	inner := *p
	source := p.source(pos)
	t := executor.Task{Source: source}
	keywordReader{f, &t, source}.readInherited()
	p.survey.waysOf(f)
	// An entry with no keywords still divides the dependencies of one import from those of the next.
	if hasInherited(f) || p.around != nil && authored.Of(p.around.task.Source).Yields {
		inner.around = &level{t, p.around}
	}
	inner.defaults = slices.Concat(p.defaults, decode.Items(f.get("module_defaults").Value()))
	if node := f.get("collections"); !node.IsNull() {
		// The keyword replaces an outer one, and does not add to it.
		inner.collections = append(homeCollections(p.dir), decode.Texts(decode.Items(node.Value()))...)
	}
	vars, err := variables(f.get("vars"))
	if err != nil {
		return nil, t, err
	}
	if vars.Len() > 0 {
		if err := p.expansion.countVariables(f.get("vars"), p.blockVars, vars); err != nil {
			return nil, t, err
		}
		t.Vars = value.Map(vars)
		inner.blockVars = merged(p.blockVars, vars)
	}
	t.When = p.condition(f.get("when"))
	if t.When != nil {
		// Clipping keeps the entries of one block from sharing a slice.
		inner.when = append(slices.Clip(p.when), t.When)
	}
	if t.Tags, err = inner.tags(ctx, f.get("tags")); err != nil {
		return nil, t, err
	}
	t.Name = literalName(f.get("name"))
	if name := f.get("name").Value(); deferred(name) {
		source.Name = name
		t.Name = authored.NameText(name)
	}
	return &inner, t, checkDebugger(f.get("debugger"))
}

func checkDebugger(node *yaml.Node) error {
	if text, _ := node.Text(); !node.IsNull() && text != "never" {
		return node.Errorf("the 'debugger' keyword is not supported: drover has no interactive debugger")
	}
	return nil
}

// reading returns the place inside a task file.
func (p *place) reading(file string) *place {
	inner := *p
	inner.files = append(slices.Clip(p.files), file)
	inner.imports = append(slices.Clip(p.imports), file)
	if p.shared == nil || path.Dir(file) != path.Dir(p.files[len(p.files)-1]) {
		inner.shared = inner.position()
	}
	return &inner
}

// source returns the source of an entry at pos, before any keyword is read.
func (p *place) source(pos yaml.Pos) *authored.Task {
	here := p.shared
	if here == nil {
		here = p.position()
	}
	return &authored.Task{Place: *here, Entry: authored.Entry{Pos: jinja.Pos(pos)}}
}

// position works out the part of a source that depends only on the role and on the folder of the file.
func (p *place) position() *authored.Place {
	here := &authored.Place{Project: p.project, Files: p.search()}
	here.Magic = value.NewDict("ansible_search_path", value.Of(here.Files.Dirs))
	if p.role != nil {
		here.Role = p.role.use
		here.Magic.Update(p.role.magic)
	}
	return here
}

// search returns where a task here looks for files, nearest first.
func (p *place) search() files.Search {
	var dirs []string
	for r := p.role; r != nil; r = r.parent {
		dirs = append(dirs, r.root)
	}
	if len(p.files) > 0 {
		dirs = append(dirs, path.Dir(p.files[len(p.files)-1]))
	}
	return files.Search{Tree: p.tree, Dirs: slices.Clip(slices.Compact(append(dirs, p.dir)))}
}

// warnUnused reports keywords that Ansible accepts on what, to no effect.
func (p *place) warnUnused(f *fields, what, keywords string) {
	for keyword := range strings.FieldsSeq(keywords) {
		if pair, ok := f.known[keyword]; ok {
			p.warn(pair.Key.Errorf("'%s' has no effect on %s", keyword, what).Error())
		}
	}
}
