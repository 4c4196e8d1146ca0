package setting_test

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/internal/run/factvars"
	"github.com/drover/drover/internal/run/setting"
)

// documented is a setting or an option as Ansible's programs list it.
type documented struct {
	Vars, Env, Keyword, CLI []struct{ Name string }
	Ini                     []struct{ Section, Key string }
}

func names(sources []struct{ Name string }) (strongestFirst []string) {
	for _, source := range slices.Backward(sources) {
		strongestFirst = append(strongestFirst, source.Name)
	}
	return strongestFirst
}

func (d documented) places() (strongestFirst []string) {
	for _, place := range slices.Backward(d.Ini) {
		strongestFirst = append(strongestFirst, place.Section+"."+place.Key)
	}
	return strongestFirst
}

func ask(t *testing.T, answer any, program string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), filepath.Join(testenv.Ansible(t), "bin", program), args...)
	cmd.Env = []string{"HOME=" + t.TempDir(), "LC_ALL=C.UTF-8"}
	out, err := cmd.Output()
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(out, answer))
}

// assertSame checks that table has the settings of want and no other, under the same names in the same order.
func assertSame(t *testing.T, want map[string]documented, table setting.Table) {
	t.Helper()
	assert.Len(t, table, len(want))
	for name, doc := range want {
		if s := table.Find(name); assert.NotNil(t, s, name) {
			assert.Equal(t, names(doc.Env), s.Env, name)
			assert.Equal(t, doc.places(), s.Ini, name)
		}
	}
}

// assertCovers checks that a plugin has each option of want, with its sources in their order. It may have more.
func assertCovers(t *testing.T, plugin string, want map[string]documented) {
	t.Helper()
	among := func(own, listed []string) []string {
		return slices.DeleteFunc(slices.Clone(own), func(name string) bool { return !slices.Contains(listed, name) })
	}
	for name, doc := range want {
		listed := slices.Concat(names(doc.Vars), names(doc.Env), doc.places())
		if len(listed) == 0 {
			continue
		}
		s := setting.Plugins[plugin].Find(name)
		if !assert.NotNil(t, s, "%s of %s", name, plugin) {
			continue
		}
		assert.Equal(t, listed, among(slices.Concat(s.Vars, s.Env, s.Ini), listed), "%s of %s", name, plugin)
		// A keyword or a flag reaches an option by the option's name.
		if len(doc.Keyword)+len(doc.CLI) > 0 && s.Class != setting.Harmless {
			reached := "become_exe become_flags become_user port private_key_file remote_user ssh_common_args ssh_extra_args timeout"
			assert.Contains(t, strings.Fields(reached), name, plugin)
		}
	}
}

func TestTheTablesHaveAllThatAnsibleConfigLists(t *testing.T) {
	var base map[string]documented
	ask(t, &base, "ansible-config", "list", "--format", "json")
	delete(base, "GALAXY_SERVERS") // It is a heading.
	assertSame(t, base, setting.Base)

	var all struct {
		Plugins map[string]map[string]map[string]documented
	}
	ask(t, &all, "ansible-config", "list", "--format", "json", "-t", "all")
	require.NotEmpty(t, all.Plugins)
	// Each of these is refused as a whole.
	forWindows := []string{"cmd", "powershell", "psrp", "runas", "winrm"}
	ofRun := map[string]documented{}
	for kind, plugins := range all.Plugins {
		for plugin, options := range plugins {
			switch {
			case slices.Contains(forWindows, plugin):
			case slices.Contains([]string{"BECOME", "CONNECTION", "LOOKUP", "SHELL"}, kind):
				assertCovers(t, plugin, options)
			default:
				for name, doc := range options {
					if len(doc.Env)+len(doc.Ini) > 0 {
						ofRun[strings.ToLower(kind)+"/"+plugin+"/"+name] = doc
					}
				}
			}
		}
	}
	assertSame(t, ofRun, setting.OfRun)
}

func TestTheTablesHaveAllThatAnsibleDocLists(t *testing.T) {
	for kind, plugins := range map[string][]string{
		"become": {"sudo", "su", "community.general.doas"},
		"connection": {
			"ssh", "paramiko_ssh", "local", "community.docker.docker", "community.docker.nsenter",
			"containers.podman.podman", "containers.podman.buildah", "kubernetes.core.kubectl", "community.general.lxc",
			"community.general.lxd", "community.general.incus", "community.general.jail", "community.general.chroot",
		},
	} {
		var pages map[string]struct {
			Doc struct{ Options map[string]documented }
		}
		ask(t, &pages, "ansible-doc", append([]string{"--json", "-t", kind}, plugins...)...)
		require.Len(t, pages, len(plugins))
		for name, page := range pages {
			assertCovers(t, name[strings.LastIndex(name, ".")+1:], page.Doc.Options)
		}
	}
}

func TestNoFactCanSetAnOption(t *testing.T) {
	for plugin, table := range setting.Plugins {
		for _, option := range table {
			for _, name := range option.Vars {
				assert.True(t, option.Class != setting.Implemented || factvars.Reserved(name), "%s of %s", name, plugin)
			}
		}
	}
}
