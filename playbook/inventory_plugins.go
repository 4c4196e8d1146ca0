package playbook

import (
	"context"
	"fmt"
	"sync"

	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/run/hosts"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/playbook/internal/finder"
	"github.com/drover/drover/playbook/internal/helper"
	"github.com/drover/drover/playbook/internal/invfile"
)

// inventoryPlugins runs inventory plugins for one reading of the sources. It implements invfile.Plugins.
type inventoryPlugins struct {
	finder *finder.Project
	jinja  jinja.Context
	source helper.Source // all but its Name
}

func (s *session) inventoryPlugins(ctx context.Context, refresh bool) *inventoryPlugins {
	basedir := s.abs(s.Config.PlaybookDir)
	task := &scope.Task{Env: s.env, Files: files.Search{Tree: s.tree, Dirs: []string{basedir}}, Keys: s.keys, Warn: s.warn, Cache: new(sync.Map)}
	return &inventoryPlugins{s.finder, scope.New(ctx, task).Jinja(), helper.Source{Basedir: basedir, ExtraVars: s.extra, Refresh: refresh}}
}

func (p *inventoryPlugins) Parse(g *hosts.Graph, name, source string) (bool, error) {
	plugin, err := p.finder.Plugin(p.jinja.Ctx, helper.Inventory, name, false)
	if err != nil {
		return false, fmt.Errorf("%w: %w", invfile.ErrNoPlugin, err)
	}
	p.source.Name = source
	taken, err := plugin.Parse(p.jinja, g, p.source)
	if err != nil {
		return false, fmt.Errorf("%v failed: %w", plugin, err)
	}
	return taken, nil
}

func (p *inventoryPlugins) Done(source string) { p.source.Earlier = append(p.source.Earlier, source) }
