package playbook

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/pyre"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

// includeVars is the include_vars action.
type includeVars struct {
	File                    string `arg:"file,freeform"`
	Dir                     string
	Name                    string
	Depth                   int
	FilesMatching           string
	IgnoreFiles             []string
	Extensions              []string
	IgnoreUnknownExtensions bool
	HashBehaviour           string `arg:"hash_behaviour,choices=replace|merge|"` // Ansible takes empty text for replace.

	session *session
}

func (includeVars) Info() action.Info {
	return action.Info{Name: "include_vars", Check: true, Reloads: true, Sets: action.SetsVars}
}

func (a includeVars) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	s := scope.Of(req.Vars)
	all, names, err := a.read(ctx, s)
	if err != nil {
		return result.Outcome{Data: map[string]any{
			"ansible_facts": value.NewDict(), "ansible_included_var_files": []string{}, "message": err.Error(),
		}}, err
	}
	if a.Name != "" {
		all = value.NewDict(a.Name, all)
	}
	if a.HashBehaviour == "merge" {
		all = mergeWithKnown(s, all)
	}
	return result.Outcome{
		Data:    map[string]any{"ansible_facts": all, "ansible_included_var_files": names},
		Effects: []result.Effect{result.SetVars{Vars: value.Map(all), Weak: true}},
	}, nil
}

func (a includeVars) read(ctx context.Context, s *scope.Scope) (all *value.Dict, names []string, err error) {
	if names, err = a.files(s.Task().Files); err != nil {
		return nil, nil, err
	}
	all = value.NewDict()
	for _, name := range names {
		vars, err := a.session.currentVars(ctx, s, name)
		if err != nil {
			return nil, nil, err
		}
		// The files of a folder replace one another's variables, whatever hash_behaviour says.
		all.Update(vars)
	}
	return all, names, nil
}

func (a includeVars) files(search files.Search) ([]string, error) {
	dirOptions := a.Depth != 0 || a.FilesMatching != "" || len(a.IgnoreFiles)+len(a.Extensions) > 0 || a.IgnoreUnknownExtensions
	switch {
	case a.File != "" && (a.Dir != "" || dirOptions):
		return nil, errors.New("You are mixing file only and dir only arguments, these are incompatible")
	case a.File != "":
		name, err := search.Find("vars", strings.TrimRight(a.File, "\n"))
		return []string{name}, err
	case a.Dir == "":
		return nil, errors.New("include_vars needs a file or a dir")
	}
	dir, err := search.Find("vars", a.Dir)
	if err != nil {
		return nil, err
	}
	return a.walk(search.Tree, dir, 1)
}

// walk lists the files of dir, then those of its folders.
func (a includeVars) walk(tree files.Tree, dir string, depth int) (names []string, err error) {
	entries, err := tree.ReadDir(dir)
	if err != nil || depth > maxVarsDepth {
		return nil, err
	}
	var deeper []string
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if !tree.IsDir(name) {
			wanted, err := a.wants(entry.Name())
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			if wanted {
				names = append(names, name)
			}
		} else if a.Depth == 0 || depth < a.Depth {
			inner, err := a.walk(tree, name, depth+1)
			if err != nil {
				return nil, err
			}
			deeper = append(deeper, inner...)
		}
	}
	return append(names, deeper...), nil
}

// maxVarsDepth ends a walk through folders that link to each other.
const maxVarsDepth = 32

func (a includeVars) wants(name string) (bool, error) {
	if matches, err := searches(a.FilesMatching, name); err != nil || !matches {
		return false, err
	}
	for _, pattern := range a.IgnoreFiles {
		if ignored, err := searches(pattern+"$", name); err != nil || ignored {
			return false, err
		}
	}
	extensions := a.Extensions
	if len(extensions) == 0 {
		extensions = []string{"yaml", "yml", "json"}
	}
	known := slices.Contains(extensions, strings.TrimPrefix(path.Ext(name), "."))
	if !known && !a.IgnoreUnknownExtensions {
		return false, fmt.Errorf("does not have a valid extension: %s", strings.Join(extensions, ", "))
	}
	return known, nil
}

func searches(pattern, text string) (bool, error) {
	re, err := pyre.Compile(pattern, 0)
	if err != nil {
		return false, err
	}
	match, err := re.Search(text)
	return match != nil, err
}

func mergeWithKnown(s *scope.Scope, vars *value.Dict) *value.Dict {
	known := value.NewDict()
	for _, name := range decode.Texts(vars.Keys()) {
		if v, ok := s.Var(name); ok {
			known.Set(name, v)
		}
	}
	return value.Merge(known, vars)
}
