package playbook

import (
	"fmt"
	"reflect"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/playbook/internal/loose"
)

// This file has the rules for a call that hold only because a playbook wrote it.

// Read implements authored.Call.
func (c *call) Read(plugin action.ActionPlugin, args map[string]any, warn func(string)) (action.ActionPlugin, error) {
	return loose.Read(plugin, args, warn)
}

// Unresolved implements authored.Call.
func (c *call) Unresolved(s *scope.Scope, plugin action.ActionPlugin) error {
	if c.meaning.Native != nil {
		return nil
	}
	// A program may have put another action in the module's place.
	loaded := c.meaning.Plain()
	if reflect.TypeOf(plugin) != reflect.TypeOf(loaded) || plugin.Info().Name != loaded.Info().Name {
		return nil
	}
	if err := c.meaning.Module.Absence(s); err != nil {
		err = fmt.Errorf("couldn't resolve module/action '%s': %w", c.name, err)
		return &authored.MalformedError{Err: public(at(c.node, err))}
	}
	return nil
}
