package finder

import (
	"strings"

	"github.com/drover/drover/internal/python/catalog"
	"github.com/drover/drover/internal/run/plugins"
	"github.com/drover/drover/internal/run/scope"
)

// Absence returns an error if Ansible too would find nothing of the module's name. It
// returns nil for a module that is there but cannot run, and if only ansible-core could tell.
func (m Module) Absence(s *scope.Scope) error {
	library := m.place.Project.library(s)
	_, err := library.Find(m.name, m.place.search())
	if !catalog.IsAbsent(err) {
		return nil
	}
	if _, noCore := library.Core(); noCore != nil && !strings.Contains(plugins.Short(m.name), ".") {
		return nil
	}
	return err
}
