package playbook

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

// importer is what import_playbook entries pass down to plays.
type importer struct {
	expansion *expansion
	files     []string
	vars      *value.Dict
	when      action.All
	tags      []string
}

// playbook loads the plays of a file, and of those that it imports.
func (s *session) playbook(ctx context.Context, file string, by *importer) ([]executor.Play, error) {
	if slices.Contains(by.files, file) {
		return nil, fmt.Errorf("a playbook imports itself: %s", strings.Join(append(by.files, file), " -> "))
	}
	node, err := s.parseOnce(by.expansion, file)
	if err != nil {
		return nil, err
	}
	if node.IsNull() || node.Kind == yaml.List && len(node.Items) == 0 {
		return nil, &yaml.Error{Pos: yaml.Pos{File: file}, Err: fmt.Errorf("the playbook is empty: it must hold at least one play")}
	}
	items, err := entries(node, "a playbook")
	if err != nil {
		return nil, err
	}
	if err := s.finder.AddPlaybookDir(ctx, path.Dir(file), len(by.files) > 0); err != nil {
		return nil, err
	}
	inner := *by
	inner.files = append(slices.Clip(by.files), file)
	var plays []executor.Play
	for _, item := range items {
		if err := by.expansion.count(item, entriesPerPlay); err != nil {
			return nil, err
		}
		p := s.newPlace(path.Dir(file))
		p.expansion = by.expansion
		load := p.play
		if hasAny(item, importKeys...) {
			load = p.importPlaybook
		}
		loaded, err := load(ctx, item, &inner)
		if err != nil {
			return nil, err
		}
		// A survey has noted what it needs, and the plays of a large project take much memory.
		if s.survey == nil {
			plays = append(plays, loaded...)
		}
	}
	return plays, nil
}

var importKeys = []string{"import_playbook", "ansible.builtin.import_playbook", "ansible.legacy.import_playbook"}

func (p *place) importPlaybook(ctx context.Context, node *yaml.Node, by *importer) ([]executor.Play, error) {
	f, err := onlyFields(node, "a PlaybookInclude", slices.Concat(importKeys, commonKeywords, []string{"when"}))
	if err != nil {
		return nil, err
	}
	p.warnUnused(f, "import_playbook", keywordsBut("name", "vars", "tags"))
	p.blockVars = by.vars
	p, t, err := p.within(ctx, f, node.Pos)
	if err != nil {
		return nil, err
	}
	target := cmp.Or(f.get(importKeys[0]), f.get(importKeys[1]), f.get(importKeys[2]))
	name, err := p.static(ctx, node, target.Value())
	if err != nil {
		return nil, err
	}
	file, err := p.findPlaybook(strings.TrimSpace(decode.Text(name)))
	if err != nil {
		return nil, at(node, err)
	}
	own, _ := f.get("vars").Value().(*value.Dict)
	inner := &importer{
		expansion: by.expansion,
		files:     by.files,
		// In Ansible an outer import's vars beat an inner one's.
		vars: merged(own, by.vars),
		when: slices.Concat(by.when, p.when),
		tags: slices.Concat(by.tags, t.Tags),
	}
	plays, err := p.playbook(ctx, file, inner)
	return plays, at(node, err)
}

func (p *place) findPlaybook(name string) (string, error) {
	if file := p.collectionPlaybook(name); file != "" {
		return file, nil
	}
	return p.firstFile(name, p.dir)
}

// locate returns the file of a playbook that the program names.
func (s *session) locate(name string) string {
	if file := s.abs(name); s.tree.IsFile(file) {
		return file
	}
	return cmp.Or(s.newPlace(s.abs(".")).collectionPlaybook(name), s.abs(name))
}

// collectionPlaybook returns the file that a name such as acme.web.deploy stands for, or "".
func (p *place) collectionPlaybook(name string) string {
	if stem, _ := p.names().InCollection(name, "playbooks"); stem != "" {
		for _, file := range []string{stem + ".yml", stem + ".yaml"} {
			if p.tree.IsFile(file) {
				return file
			}
		}
	}
	return ""
}

var inCollectionDir = regexp.MustCompile(`.*/ansible_collections/(\w+)/(\w+)/playbooks(/|$)`)

// homeCollections returns the collection that a playbook's folder is in, which its plays search first, or nil.
func homeCollections(dir string) []string {
	if m := inCollectionDir.FindStringSubmatch(dir); m != nil {
		return []string{m[1] + "." + m[2]}
	}
	return nil
}
