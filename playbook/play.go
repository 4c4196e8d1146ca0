package playbook

import (
	"context"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

// newPlace returns the place outside a play, which has only the configuration's defaults.
func (s *session) newPlace(dir string) *place {
	shared := value.NewDict("playbook_dir", dir, "ansible_config_file", nil, "ansible_playbook_python", s.python)
	if s.Config.File != "" {
		shared.Set("ansible_config_file", s.Config.File)
	}
	source := &playSource{Env: s.env, Keys: s.keys, Shared: shared, VarsDir: s.varsDir(dir), FactsApart: s.Config.NoFactVariables}
	p := &place{playState: &playState{session: s, dir: dir, top: source}, found: &findings{}, collections: homeCollections(dir)}
	p.keywords = s.configuredKeywords()
	return p
}

// configuredKeywords returns the defaults that the configuration gives.
func (s *session) configuredKeywords() (k keywords) {
	if s.Config.AnyErrorsFatal {
		k = k.with("any_errors_fatal", true)
	}
	if s.Config.NoLog {
		k = k.with("no_log", true)
	}
	if s.Config.TaskTimeout > 0 {
		k = k.with("timeout", s.Config.TaskTimeout.Seconds())
	}
	return k
}

func (p *place) play(ctx context.Context, node *yaml.Node, by *importer) ([]executor.Play, error) {
	f, err := onlyFields(node, "a Play", playKeywords)
	if err != nil {
		return nil, err
	}
	if user, ok := f.known["user"]; ok && f.get("remote_user") == nil {
		f.known["remote_user"] = user
	}
	if hosts := f.get("hosts"); hosts.IsNull() || !jinja.Truthy(value.Of(value.Plain(hosts.Value()))) {
		return nil, node.Errorf("the field 'hosts' is required but was not set")
	}
	if err := p.readPlayVars(f, by); err != nil {
		return nil, err
	}
	p, root, err := p.within(ctx, f)
	if err != nil {
		return nil, err
	}
	p.blockVars = nil // a play's vars are weaker than a block's
	src := p.top
	src.Pos, src.Root, src.Resolve, src.Actions = jinja.Pos(node.Pos), p.source(node.Pos), playKeywordsOf(p.session, f), p.action
	play := executor.Play{
		Name: root.Name, Hosts: strings.Join(texts(listOf(f.get("hosts").Value())), ","), Vars: value.Map(p.vars),
		Tags: slices.Concat(by.tags, root.Tags), ForceHandlers: p.Config.ForceHandlers, Source: src,
	}
	if err := p.readSections(ctx, f, &play); err != nil {
		return nil, err
	}
	if err := p.readGathering(ctx, f, &play, by.when); err != nil {
		return nil, err
	}
	if len(by.when) > 0 {
		for _, section := range []*[]executor.Task{&play.PreTasks, &play.Tasks, &play.PostTasks} {
			*section = []executor.Task{{When: by.when, Block: &executor.Block{Tasks: *section}}}
		}
	}
	return []executor.Play{play}, p.checkStrategy(f.get("strategy"))
}

func (p *place) readPlayVars(f *fields, by *importer) error {
	vars, err := variables(f.get("vars"))
	if err != nil {
		return err
	}
	p.vars = merged(vars, by.vars)
	src := p.top
	src.Defaults = p.configVars()
	if files := listOf(f.get("vars_files").Value()); len(files) > 0 {
		src.VarsFiles = (&varsFiles{p.playState, files}).read
		p.survey.varsFiles(p, jinja.Pos(f.get("vars_files").Pos), files)
	}
	src.Prompt, err = readPrompts(f.get("vars_prompt"))
	return err
}

// configVars are the variables whose defaults the configuration sets.
func (s *session) configVars() *value.Dict {
	vars := value.NewDict()
	if s.Config.AnsibleManaged != "" {
		vars.Set("ansible_managed", managedTemplate(s.Config.AnsibleManaged))
	}
	if s.Config.Executable != "" {
		vars.Set("ansible_shell_executable", s.Config.Executable)
	}
	if s.Config.PythonInterpreter != "" {
		vars.Set("ansible_python_interpreter", s.Config.PythonInterpreter)
	}
	return vars
}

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
	for i, section := range []*[]executor.Task{&play.PreTasks, &play.PostTasks, &play.Tasks, &play.Handlers} {
		name := []string{"pre_tasks", "post_tasks", "tasks", "handlers"}[i]
		inner := *p
		inner.handlers = name == "handlers"
		if *section, err = inner.tasks(ctx, f.get(name)); err != nil {
			return err
		}
	}
	check, err := p.playArgumentCheck(ctx, f)
	if err != nil {
		return err
	}
	play.PreTasks, play.Tasks = append(check, play.PreTasks...), append(roles, play.Tasks...)
	play.Handlers = slices.Concat(roleHandlers, play.Handlers, p.found.handlers)
	p.top.Roles = p.found.exposed
	return nil
}

func (p *place) readGathering(ctx context.Context, f *fields, play *executor.Play, when action.All) error {
	node := f.get("gather_facts")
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
	l := &leaf{place: p, call: &call{place: p, node: f.node, name: "setup", args: []any{args}}}
	src := p.source(f.node.Pos)
	src.Resolve = l.resolve
	task := executor.Task{When: when, Source: src}
	err := l.call.bind(&task)
	p.survey.task(l, &task)
	play.Facts, p.top.Gather, p.top.GatherOnce = task.Action, task, p.Config.Gathering == "smart"
	return err
}
