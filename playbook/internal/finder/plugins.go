package finder

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/drover/drover/internal/run/plugins"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/playbook/internal/helper"
)

// This file says which plugin in Python, if any, a name means.

// Plugin returns the plugin that a name means, among those added so far. builtin says that drover has
// one of that name, and the result is nil if that is the one. An error says why there is none that can run.
// Python is started only for a file of filters or tests whose source does not spell out their names.
func (p *Project) Plugin(ctx context.Context, kind helper.Kind, name string, builtin bool) (*helper.Plugin, error) {
	known := p.known(ctx)
	if builtin && len(known.byKind[kind]) == 0 {
		return nil, nil
	}
	short := plugins.Short(name)
	var broken error
	// A name that starts with ansible.builtin means the builtin one, whatever the project has.
	if !strings.HasPrefix(name, "ansible.builtin.") && !strings.Contains(short, ".") {
		var file string
		file, broken = p.fileWith(ctx, kind, short, known)
		if file != "" {
			return p.runnable(kind, short, file, known)
		}
		// Passing over a file that has not answered could give the builtin's result for the project's.
		if _, interrupted := errors.AsType[*helper.Killed](broken); interrupted || ctx.Err() != nil {
			return nil, errors.Join(broken, ctx.Err())
		}
	}
	if builtin {
		if broken != nil {
			scope.TaskOf(ctx).WarnOnce(broken.Error())
		}
		return nil, nil
	}
	full := short
	if strings.Count(full, ".") < 2 {
		full = p.installed.InCore(string(kind), short)
	}
	if full == "" {
		computed := func(file pluginFile) bool { return !file.certain }
		if i := slices.IndexFunc(known.byKind[kind], computed); i >= 0 && p.canRunPython() != nil {
			broken = fmt.Errorf("%s may have it, but is written in Python, and %w", known.byKind[kind][i].path, p.canRunPython())
		}
		return nil, errors.Join(fmt.Errorf("No %s named '%s'.", kind, name), broken)
	}
	if collection := collectionOf(full); collection != "ansible.builtin" {
		if _, err := p.installed.Collection(collection, p.collectionSearch()); err != nil {
			return nil, fmt.Errorf("No %s named '%s': %w", kind, name, err)
		}
	}
	// An inventory plugin checks that it was loaded by the name which its file has.
	return p.runnable(kind, name, "", known)
}

func collectionOf(full string) string {
	parts := strings.SplitN(full, ".", 3)
	return strings.Join(parts[:min(len(parts), 2)], ".")
}

// fileWith returns the first file that defines a name, or "" and why some files could not be looked into.
func (p *Project) fileWith(ctx context.Context, kind helper.Kind, name string, known *knownPlugins) (string, error) {
	var broken error
	for _, file := range known.byKind[kind] {
		names := file.names
		if !file.certain && p.canList(ctx) {
			listed, err := p.plugin(kind, "", file.path, known).Names(ctx)
			if err == nil {
				names = listed
			} else {
				// If it was meant to have the name, the call fails as the listing did.
				broken = errors.Join(broken, fmt.Errorf("Skipping the plugin %s, which cannot be imported: %w", file.path, err))
			}
		}
		if slices.Contains(names, name) {
			return file.path, nil
		}
	}
	return "", broken
}

func (p *Project) plugin(kind helper.Kind, name, file string, known *knownPlugins) *helper.Plugin {
	return &helper.Plugin{Project: p.python, Search: &known.search, Kind: kind, Name: name, File: file}
}

// runnable returns a plugin, or why it cannot run.
func (p *Project) runnable(kind helper.Kind, name, file string, known *knownPlugins) (*helper.Plugin, error) {
	plugin := p.plugin(kind, name, file, known)
	if err := p.canRunPython(); err != nil {
		return nil, fmt.Errorf("%v is written in Python, and %w", plugin, err)
	}
	return plugin, nil
}

type canListKey struct{ project *Project }

// canList reports whether Python can be asked what a file has. Looking for an ansible-core
// that is not there takes too long to do for every filter, so a run does that once.
func (p *Project) canList(ctx context.Context) bool {
	can := func() bool { return p.canRunPython() == nil }
	if cache := scope.TaskOf(ctx).Cache; cache != nil {
		return cached(cache, canListKey{p}, can)
	}
	return can()
}

func (p *Project) canRunPython() error {
	if p.settings.Policy == NativeOnly {
		return errors.New("the module policy 'native' starts no Python")
	}
	_, err := p.installed.Core()
	return err
}

// MayBeLookup reports whether name could be a lookup that is written in Python.
func (p *Project) MayBeLookup(name string) bool {
	if strings.Contains(name, ".") {
		return true // of a collection, which need not be installed
	}
	return p.plugins.all.current.Load().file(helper.Lookup, name) != "" || p.installed.InCore("lookup", name) != ""
}

// PluginNames lists the plugins of a kind that belong to no collection, in order of priority.
// The kind must be one that has a plugin in each file.
func (p *Project) PluginNames(ctx context.Context, kind helper.Kind) []string {
	var names []string
	for _, file := range p.known(ctx).byKind[kind] {
		if !slices.Contains(names, file.names[0]) {
			names = append(names, file.names[0])
		}
	}
	return names
}

// CountPlugins returns a number that grows whenever a playbook or a role brings plugins of a kind.
func (p *Project) CountPlugins(ctx context.Context, kind helper.Kind) int {
	return len(p.known(ctx).byKind[kind])
}

var optedOut = regexp.MustCompile(`(?m)^\s+REQUIRES_ENABLED\s*=\s*True\b`)

// MustBeEnabled reports whether the source of a vars plugin says that it runs only if the settings name it.
// Python need not be started for such a plugin, and has the last word on any other.
func (p *Project) MustBeEnabled(ctx context.Context, name string) bool {
	file := p.known(ctx).file(helper.Vars, name)
	return file != "" && p.sourceMatches(file, optedOut)
}

type sourceQuestion struct {
	file    string
	pattern *regexp.Regexp
}

// sourceMatches answers from a plugin's source what must be known before it runs.
func (p *Project) sourceMatches(file string, pattern *regexp.Regexp) bool {
	return cached(&p.sourceAnswers, sourceQuestion{file, pattern}, func() bool {
		source, _ := p.settings.Tree.ReadFile(file) // Running it reports that it cannot be read.
		return pattern.Match(source)
	})
}
