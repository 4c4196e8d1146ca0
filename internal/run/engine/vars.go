package engine

import (
	"context"
	"slices"

	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
)

// magicVars returns the variables that describe the run.
func (r *run) magicVars() *value.Dict {
	tags := r.Tags
	if len(tags) == 0 {
		tags = []string{"all"}
	}
	version, _ := authored.VersionVar(authored.ReferenceVersion)
	vars := value.NewDict(
		"groups", groupsVar{r.inventory},
		"ansible_check_mode", r.Check,
		"ansible_diff_mode", r.Diff,
		"ansible_forks", r.Forks,
		"ansible_verbosity", r.Verbosity,
		"ansible_run_tags", value.Of(tags),
		"ansible_skip_tags", value.Of(r.SkipTags),
		"ansible_inventory_sources", value.Of(r.inventory.source.Sources),
		"ansible_version", version,
	)
	if r.Limit != "" {
		vars.Set("ansible_limit", r.Limit)
	}
	return vars
}

// stack collects layers, strongest first, leaving out the empty ones.
type stack []jinja.Vars

func (s *stack) add(layers ...jinja.Vars) { *s = append(*s, layers...) }

func (s *stack) dicts(dicts ...*value.Dict) {
	for _, d := range dicts {
		if d.Len() > 0 {
			*s = append(*s, scope.Dict{Dict: d})
		}
	}
}

// combined returns the layers of a scope over s.
func (s stack) combined(merge bool) []jinja.Vars {
	if !merge {
		return s
	}
	return []jinja.Vars{scope.Stack(s, true)}
}

// moment is the state of the run that a task's variables show. The zero value has no hosts, and the files as they are now.
type moment struct {
	hosts *playHosts
	era   int64
}

// layers returns the variables of one step in Ansible's order of precedence. h
// is nil for what is evaluated once for the whole play.
func (p *play) layers(ctx context.Context, task *scope.Task, h *host, st *step, at moment) ([]jinja.Vars, error) {
	role := st.role()
	project := st.project()
	exposed := p.exposed.Load()
	s := make(stack, 0, 16)
	if at.hosts != nil {
		s.add(at.hosts)
	}
	var reader *scope.Task
	if h != nil && p.dry() {
		reader = task
		s.dicts(value.NewDict("hostvars", hostvarsVar{p, reader}))
	}
	s.dicts(st.source.Magic, exposed.names, p.magic, project.Shared, p.run.magic, p.run.extra)
	strongest := len(s)
	s.dicts(st.params, role.Params)
	if h != nil {
		s.add(h.set.readBy(reader), h.weak.readBy(reader))
	}
	s.dicts(st.vars, role.Vars, exposed.vars)
	// vars_files go here, once their names are evaluated with the layers around them.
	files := len(s)
	s.dicts(p.vars)
	if h != nil {
		static := p.run.inventory.static(h, p.source.VarsDir)
		if static.err != nil {
			return nil, static.err
		}
		if err := p.run.recall(h); err != nil {
			return nil, err
		}
		s.add(p.factsOf(h), static.layer(h.name, project.MergeVars))
	}
	s.dicts(role.Defaults, exposed.defaults, project.Vars)
	if p.source.VarsFiles == nil {
		return s.combined(project.MergeVars), nil
	}
	// Of what beats vars_files, their names see only extra and magic variables.
	fromFiles, err := p.source.VarsFiles(at.era, func(earlier jinja.Vars) *scope.Scope {
		return scope.New(ctx, task, slices.Concat(s[:strongest], stack{earlier}, s[files:]).combined(project.MergeVars)...)
	})
	return slices.Insert(s, files, fromFiles).combined(project.MergeVars), err
}

// scope returns what a step's templates see on h.
func (p *play) scope(ctx context.Context, h *host, st *step, at moment, warn func(string)) (*scope.Scope, error) {
	project := st.project()
	task := &scope.Task{
		Env:        p.run.plugins.env(project.Env),
		Lookups:    p.run.plugins.lookups,
		Keys:       project.Keys,
		Files:      st.source.Files,
		Action:     st.info.Action,
		FactsApart: p.source.FactsApart,
		Cache:      &p.run.templates,
		Match:      p.matchNames,
		Listed:     p.run.inventory.entry,
		Warn:       warn,
		Secrets:    &p.run.secrets,
	}
	if h != nil {
		task.Host = h.name
	}
	layers, err := p.layers(ctx, task, h, st, at)
	return scope.New(ctx, task, layers...), err
}

// playScope is scope for no host in particular.
func (p *play) playScope(ctx context.Context, st *step) (*scope.Scope, error) {
	return p.scope(ctx, nil, st, moment{}, p.run.warnAlone)
}

// factsOf returns the variables that h's facts give in this play.
func (p *play) factsOf(h *host) jinja.Vars {
	if p.source.FactsApart {
		return factsApart{&h.facts}
	}
	return &h.facts
}

// factsApart shows only the two variables that Ansible sets whatever inject_facts_as_vars says.
type factsApart struct{ facts *factStore }

func (factsApart) Names() []string { return []string{factsVar, "ansible_local"} }

func (f factsApart) Var(name string) (any, bool) {
	if name != factsVar && name != "ansible_local" {
		return nil, false
	}
	return f.facts.Var(name)
}
