package playbook

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/playbook/internal/argspec"
)

// argumentCheck returns the task that checks the role's arguments, if it has a specification.
func (p *place) argumentCheck() ([]executor.Task, error) {
	r := p.role
	specs := r.meta.get("argument_specs")
	// Ansible reads the specifications in meta/main.yml only if they have no file of their own.
	if file, _ := p.roleFile(r, "meta", "argument_specs"); file != "" {
		node, err := p.parse(file)
		if err != nil {
			return nil, err
		}
		specs = node.Get("argument_specs")
	}
	entry := cmp.Or(r.TasksFrom, "main")
	spec := specs.Get(entry)
	if spec.IsNull() || !r.RolespecValidate {
		return nil, nil
	}
	title := entryTitle("'" + entry + "'")
	if about := literalName(spec.Get("short_description")); about != "" {
		title += " - " + about
	}
	about := value.NewDict("type", "role", "name", r.shortName(), "argument_spec_name", entry, "path", r.root)
	return p.checkTask(title, spec, r.params, about)
}

// playArgumentCheck returns the task that a play's validate_argspec asks for, if any.
func (p *place) playArgumentCheck(ctx context.Context, f *fields) ([]executor.Task, error) {
	node := f.get("validate_argspec")
	entry, err := p.playSpecName(ctx, f)
	if err != nil || entry == "" {
		return nil, err
	}
	stem := strings.TrimSuffix(node.Pos.File, path.Ext(node.Pos.File)) + ".meta"
	files := []string{stem + ".yml", stem + ".yaml", stem + ".json"}
	i := slices.IndexFunc(files, p.tree.IsFile)
	if i < 0 {
		return nil, node.Errorf("validate_argspec needs the file %s", files[0])
	}
	meta, err := p.parse(files[i])
	if err != nil {
		return nil, err
	}
	spec := meta.Get("argument_specs").Get(entry)
	if spec.IsNull() {
		return nil, node.Errorf("%s has no '%s' under argument_specs", files[i], entry)
	}
	about := value.NewDict("type", "play", "name", entry, "argument_spec_name", entry, "path", files[i])
	return p.checkTask(entryTitle(entry), spec, nil, about)
}

// playSpecName returns the specification that validate_argspec names. True means the play's own name.
func (p *place) playSpecName(ctx context.Context, f *fields) (string, error) {
	node := f.get("validate_argspec")
	v, err := p.static(ctx, node, node.Value())
	if err != nil || v == nil {
		return "", err
	}
	on, err := decode.Bool(v)
	switch {
	case err != nil:
		return decode.Text(v), nil
	case !on:
		return "", nil
	case f.get("name").IsNull():
		return "", node.Errorf("validate_argspec: true needs a play with a name")
	}
	name, err := p.static(ctx, f.get("name"), f.get("name").Value())
	return decode.Text(name), err
}

func entryTitle(entry string) string { return "Validating arguments against arg spec " + entry }

func (p *place) checkTask(title string, spec *yaml.Node, provided, about *value.Dict) ([]executor.Task, error) {
	options, err := mapping(spec.Get("options"), "options")
	task := executor.Task{
		Name:   title,
		Action: argspec.Validate{},
		Args:   argspec.Args(options, provided, about),
		Tags:   []string{"always"}, // Ansible checks whichever tags are chosen.
		Source: p.source(spec.Pos),
	}
	return []executor.Task{task}, err
}
