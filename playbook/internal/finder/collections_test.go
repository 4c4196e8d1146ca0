package finder_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/playbook/internal/finder"
)

func TestANativeActionStandsForACollectionsModule(t *testing.T) {
	p := place(t, finder.Settings{}, "collections/ansible_collections/community/general/plugins/modules/ini_file", script)
	p.Collections = []string{"community.general"}
	for name, want := range map[string]action.ActionPlugin{
		"ini_file":                       builtin.INIFile{},
		"community.general.ini_file":     builtin.INIFile{},
		"authorized_key":                 builtin.AuthorizedKey{},
		"ansible.posix.authorized_key":   builtin.AuthorizedKey{},
		"ansible.builtin.apt_repository": builtin.AptRepository{},
	} {
		found := find(t, p, name)
		assert.IsType(t, want, found.Plain(), name)
		assert.NotNil(t, found.Behind(), name)
	}
}
