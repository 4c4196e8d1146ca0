package drovertest_test

import (
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover/drovertest"
)

// machineWithApp returns one on which version 1.0 of app is installed, and 2.0 is offered.
func machineWithApp(t *testing.T) *drovertest.Host {
	m := drovertest.NewMachine(t, "web")
	files := func(version string) []drovertest.File {
		return []drovertest.File{{Path: "/etc/app/conf", Content: version}, {Path: "/usr/share/app/data"}, {Path: "/opt/app"}}
	}
	m.SetCatalogue(
		drovertest.Package{Name: "app", Version: "1.0", Files: files("1.0")},
		drovertest.Package{Name: "app", Version: "2.0", Files: files("2.0")},
		drovertest.Package{Name: "unmet", Depends: []string{"missing"}})
	runTasks(t, ` [{apt: {name: app=1.0}}]`, m)
	return m
}

func TestUpgradeTreatsConfigurationAsDpkgDoes(t *testing.T) {
	const edit, remove = `copy: {dest: /etc/app/conf, content: mine}`, `file: {path: /etc/app/conf, state: absent}`
	for _, c := range []struct {
		before, options string
		// want has the content of /etc/app/conf and its neighbours, by suffix.
		want map[string]string
	}{
		{`ping: {}`, "force-confold", map[string]string{"": "2.0"}},
		{edit, "force-confold", map[string]string{"": "mine", ".dpkg-dist": "2.0"}},
		{edit, "force-confnew", map[string]string{"": "2.0", ".dpkg-old": "mine"}},
		{remove, "force-confold", map[string]string{".dpkg-dist": "2.0"}},
		{remove, "force-confmiss", map[string]string{"": "2.0"}},
	} {
		m := machineWithApp(t)
		runTasks(t, " [{"+c.before+"}, {apt: {name: app, state: latest, dpkg_options: "+c.options+"}}]", m)
		got := map[string]string{}
		for _, suffix := range []string{"", ".dpkg-dist", ".dpkg-old"} {
			if text, exists := m.ReadFile("/etc/app/conf" + suffix); exists {
				got[suffix] = text
			}
		}
		assert.Equal(t, c.want, got, "%s, %s", c.before, c.options)
	}
}

func TestRemovalTakesThePackagesOwnDirectories(t *testing.T) {
	m := machineWithApp(t)
	isDir := func(name string) bool { return found(m.File(name)).Mode&fs.ModeDir != 0 }
	runTasks(t, ` [{copy: {dest: /etc/app/conf, content: mine}}, {apt: {name: app, state: latest}}, {apt: {name: app, state: absent}}]`, m)
	assert.False(t, isDir("/usr/share/app"))
	assert.True(t, isDir("/opt"))
	assert.True(t, isDir("/etc/app"))
	runTasks(t, ` [{apt: {name: app, state: absent, purge: true}}]`, m)
	assert.False(t, isDir("/etc/app"))
}

func TestAptRefusesInItsOwnWords(t *testing.T) {
	m := machineWithApp(t)
	for task, words := range map[string]string{
		`apt: {update_cache: true}, become: false`:                         "Unable to lock directory /var/lib/apt/lists/",
		`apt: {name: app=2.0, autoremove: true, fail_on_autoremove: true}`: "E: Handler silently failed",
		`apt: {clean: true}, become: false`:                                "Unable to lock directory /var/cache/apt/archives/",
		`apt: {name: app, state: absent}, become: false`:                   "are you root?",
		`apt: {name: app, state: latest, default_release: nonsense}`:       "E: The value 'nonsense' is invalid",
	} {
		assert.Contains(t, tryTasks(t, " [{"+task+"}]", m).Msg, words, task)
	}
	res := tryTasks(t, ` [{apt: {name: unmet}}]`, m)
	assert.Contains(t, res.Msg, "you have held broken packages")
	assert.Contains(t, res.Data["stdout"], "unmet : Depends: missing but it is not installable")
}
