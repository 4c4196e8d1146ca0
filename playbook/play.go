package playbook

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/playsource"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

// newPlace returns the place outside a play.
func (s *session) newPlace(dir string) *place {
	project := s.newProject(dir)
	project.Vars = s.configVars()
	project.Defaults.NoLog = s.Config.NoLog
	project.Defaults.AnyErrorsFatal = s.Config.AnyErrorsFatal
	project.Defaults.Timeout = max(s.Config.TaskTimeout, 0)
	project.Shared = merged(project.Shared,
		value.NewDict("playbook_dir", dir, "ansible_config_file", orNone(s.Config.File), "ansible_playbook_python", s.python))
	top := &playsource.Play{VarsDir: s.varsDir(dir), FactsApart: s.Config.NoFactVariables, PatternMismatch: s.Config.HostPatternMismatch, Strategy: s.strategy}
	state := &playState{session: s, dir: dir, project: project, top: top}
	return &place{playState: state, found: &findings{}, collections: homeCollections(dir)}
}

func (p *place) play(ctx context.Context, node *yaml.Node, by *importer) ([]executor.Play, error) {
	f, err := onlyFields(node, "a Play", playKeywords)
	if err != nil {
		return nil, err
	}
	// user is the old name of remote_user.
	if user, ok := f.known["user"]; ok && f.get("remote_user") == nil {
		f.known["remote_user"] = user
	}
	hosts := f.get("hosts")
	if hosts.IsNull() || !jinja.Truthy(value.Of(value.Plain(hosts.Value()))) {
		return nil, node.Errorf("the field 'hosts' is required but was not set")
	}
	if err := p.readPlayVars(f, by); err != nil {
		return nil, err
	}
	p, root, err := p.within(ctx, f, node.Pos)
	if err != nil {
		return nil, err
	}
	p.survey.enter(p)
	p.blockVars = nil // A play's vars are weaker than a block's.
	p.around = nil
	p.project.Actions = p.standaloneAction
	p.top.Root = authored.Of(root.Source)
	p.top.Blame = func(err error) error { return public(at(node, err)) }
	play := executor.Play{
		Name:              root.Name,
		Vars:              value.Map(p.vars),
		Tags:              slices.Concat(by.tags, root.Tags),
		Source:            p.top,
		Env:               root.Env,
		Become:            root.Become,
		AsLogin:           root.AsLogin,
		RunOnce:           root.RunOnce,
		Throttle:          root.Throttle,
		Timeout:           root.Timeout,
		IgnoreErrors:      root.IgnoreErrors,
		IgnoreUnreachable: root.IgnoreUnreachable,
		AnyErrorsFatal:    root.AnyErrorsFatal,
		NoLog:             root.NoLog,
		Check:             root.Check,
		Diff:              root.Diff,
	}
	p.readOwnKeywords(f, &play)
	if err := p.readSections(ctx, f, &play); err != nil {
		return nil, err
	}
	if err := p.readGathering(ctx, f, &play, by.when); err != nil {
		return nil, err
	}
	if len(by.when) > 0 {
		// Ansible gives the condition of an import_playbook to the tasks, and not to the handlers.
		for _, tasks := range []*[]executor.Task{&play.PreTasks, &play.Tasks, &play.PostTasks} {
			*tasks = []executor.Task{{When: by.when, Block: &executor.Block{Tasks: *tasks}}}
		}
	}
	return []executor.Play{play}, p.checkStrategy(f.get("strategy"))
}

// readOwnKeywords reads the keywords that belong to the play itself.
func (p *place) readOwnKeywords(f *fields, play *executor.Play) {
	read := func(k authored.Keyword, configured any) {
		values := slices.DeleteFunc([]any{f.get(string(k)).Value(), configured}, func(v any) bool { return v == nil })
		if len(values) > 0 && !deferred(values[0]) {
			// A copy is filled, so that a value that does not fit leaves no trace.
			trial := *play
			e := literally(k, values[0])
			playsource.Fill(e, &trial, p.top)
			if e.Err == nil {
				*play = trial
				return
			}
		}
		// A value that does not fit is left to the run too, where the plays before this one go first.
		p.top.Keywords.Set(k, values...)
	}
	p.top.Hosts = strings.Join(decode.Texts(decode.Items(f.get("hosts").Value())), ",")
	play.Hosts = p.top.Hosts
	read(playsource.Hosts, nil)
	read(playsource.ForceHandlers, orNone(p.Config.ForceHandlers))
	read(playsource.Order, nil)
	read(playsource.MaxFailPercentage, nil)
	read(playsource.Serial, nil)
	// The program's own linear strategy is also the default one.
	if p.Strategies["linear"] != nil {
		read(playsource.Strategy, cmp.Or(p.Config.Strategy, "linear"))
	} else {
		read(playsource.Strategy, orNone(p.Config.Strategy))
	}
	if gather := f.get("gather_facts").Value(); deferred(gather) {
		p.top.Keywords.Set(playsource.GatherFacts, gather)
	}
}

func (p *place) readPlayVars(f *fields, by *importer) error {
	vars, err := variables(f.get("vars"))
	if err != nil {
		return err
	}
	// In Ansible the vars of an import_playbook beat the play's.
	p.vars = merged(vars, by.vars)
	if files := decode.Items(f.get("vars_files").Value()); len(files) > 0 {
		p.top.VarsFiles = (&varsFiles{p.playState, files}).read
		p.survey.varsFiles(p, jinja.Pos(f.get("vars_files").Pos), files)
	}
	p.top.Prompt, err = readPrompts(f.get("vars_prompt"))
	return err
}

// checkStrategy refuses an unknown strategy while loading, unless its name is a template.
func (p *place) checkStrategy(node *yaml.Node) error {
	if name, ok := node.Value().(string); ok {
		_, err := p.strategy(name)
		return at(node, err)
	}
	return nil
}

func (p *place) readSections(ctx context.Context, f *fields, play *executor.Play) error {
	roles, roleHandlers, err := p.readRoles(ctx, f.get("roles"))
	if err != nil {
		return err
	}
	// Ansible loads them in this order, which decides between the variables of imported roles.
	for _, s := range []section{
		{"pre_tasks", &play.PreTasks},
		{"post_tasks", &play.PostTasks},
		{"tasks", &play.Tasks},
		{"handlers", &play.Handlers},
	} {
		inner := *p
		inner.handlers = s.keyword == "handlers"
		*s.tasks, err = inner.tasks(ctx, f.get(s.keyword))
		if err != nil {
			return err
		}
	}
	check, err := p.playArgumentCheck(ctx, f)
	if err != nil {
		return err
	}
	play.PreTasks = append(check, play.PreTasks...)
	play.Tasks = append(roles, play.Tasks...)
	play.Handlers = slices.Concat(roleHandlers, play.Handlers, p.found.handlers)
	p.found.handlers = nil // A survey keeps some of the play's places, and would keep all its handlers with them.
	p.top.Roles = p.found.exposed
	return nil
}

// readGathering gives the play the task that gathers facts, unless it is sure to gather none.
func (p *place) readGathering(ctx context.Context, f *fields, play *executor.Play, when action.All) error {
	node := f.get("gather_facts")
	// A template counts as true here: the run evaluates it.
	gather := !node.IsNull() || p.Config.Gathering != "explicit"
	if v := node.Value(); v != nil && !deferred(v) {
		var err error
		if gather, err = decode.Bool(v); err != nil {
			return at(node, err)
		}
	}
	if !gather {
		return ctx.Err()
	}
	args := value.NewDict()
	for _, keyword := range []string{"gather_subset", "gather_timeout", "fact_path"} {
		if v := f.get(keyword).Value(); v != nil {
			args.Set(keyword, v)
		}
	}
	// It is bound like a setup task, so that module_defaults and a project's own setup module apply.
	l := &leaf{place: p, entry: f.node, call: &call{place: p, node: f.node, name: "setup", args: []any{args}}}
	task := executor.Task{When: action.All{when, gathersWithSetup{}}, Source: p.source(f.node.Pos)}
	err := l.call.bind(&task)
	p.survey.task(l, &task)
	play.Facts = task.Action
	p.top.Gather = task
	p.top.GatherOnce = p.Config.Gathering == "smart"
	return err
}
