package packages

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/internal/dev/contract"
	"github.com/drover/drover/internal/format/dpkg"
	"github.com/drover/drover/internal/run/ability"
)

type target = contract.System[ability.Packages]

// A real machine has this file, in its repository.
const helloFile = "/srv/repo/tiny-hello_1.0.deb"

// withTinyPackages offers some of what a testenv.Machine does.
func withTinyPackages(t testing.TB, name string) *drovertest.Host {
	h := drovertest.NewMachine(t, name)
	h.SetCatalogue(
		drovertest.Package{Name: "tiny-hello", Version: "1.0"},
		drovertest.Package{Name: "tiny-hello", Version: "2.0"},
		drovertest.Package{Name: "tiny-lib"},
		drovertest.Package{Name: "tiny-app", Depends: []string{"tiny-lib"}},
		drovertest.Package{Name: "tiny-c++"},
		drovertest.Package{Name: "tiny-conf", Files: []drovertest.File{{Path: "/etc/tiny.conf", Content: "setting=1\n"}}},
	)
	h.WriteFile(helloFile, "Package: tiny-hello\nVersion: 1.0\n", 0o644)
	return h
}

func TestContract(t *testing.T) {
	contract.Suite[ability.Packages]{Open: of, Simulated: withTinyPackages, Rules: []contract.Rule[ability.Packages]{
		{Says: "only the named managers that the target has list packages", Test: lists},
		{Says: "policies come only when they are asked for", Test: readsPolicies},
		{Says: "the stamp follows the lists", Test: stamps},
		{Says: "a dependency is automatic until it is marked", Test: marks},
		{Says: "configuration stays until it is purged", Test: purges},
		{Says: "a package file is described, and installs", Test: readsFiles},
		{Says: "options limit what a command may do", Test: obeysLimits},
		{Says: "a command that fails is no error, and its output is copied", Test: reportsFailure},
		{Says: "without privileges apt only simulates", Test: needsRoot},
		{Says: "a download directory is open to apt, and goes", Test: makesADirectory},
	}}.Run(t)
}

func TestContractWithoutApt(t *testing.T) {
	contract.Suite[ability.Packages]{
		Open: of, Simulated: drovertest.NewRedHatMachine, Setup: "rm /usr/bin/apt-get /usr/bin/dpkg-query",
		Rules: []contract.Rule[ability.Packages]{{Says: "nothing is listed, and a read is an error", Test: needsApt}},
	}.Run(t)
}

func needsApt(t *testing.T, s target) {
	list, err := s.Root.ListPackages(t.Context(), []string{"apt"})
	require.NoError(t, err)
	assert.Empty(t, list.Installed["apt"])
	_, err = s.Root.ReadPackages(t.Context(), ability.PackageQuery{})
	assert.ErrorContains(t, err, "it has no apt-get")
}

func look(t *testing.T, packages ability.Packages, policies bool, names ...string) ability.PackageState {
	t.Helper()
	q := ability.PackageQuery{Policies: policies}
	for _, name := range names {
		q.Specs = append(q.Specs, dpkg.Spec{Name: name})
	}
	state, err := packages.ReadPackages(t.Context(), q)
	require.NoError(t, err)
	return state
}

func installed(t *testing.T, s target, name string) dpkg.Package {
	t.Helper()
	return look(t, s.Tester, false, name).System.Find(name)
}

// succeed runs a command, and returns the part of its output that lists changes.
func succeed(t *testing.T, packages ability.Packages, cmd ability.AptCommand) string {
	t.Helper()
	out, err := packages.RunApt(t.Context(), cmd)
	require.NoError(t, err)
	require.Zero(t, out.Status, out.Stderr)
	if listing, changed := dpkg.Summary(out.Stdout); changed {
		return listing
	}
	return ""
}

// fail runs a command, and returns its complaint.
func fail(t *testing.T, packages ability.Packages, cmd ability.AptCommand) string {
	t.Helper()
	out, err := packages.RunApt(t.Context(), cmd)
	require.NoError(t, err)
	assert.NotZero(t, out.Status, cmd.Verb)
	return out.Stderr
}

func apt(verb string, operands ...string) ability.AptCommand {
	return ability.AptCommand{Verb: verb, Operands: operands, Recommends: new(false)}
}

func lists(t *testing.T, s target) {
	list, err := s.Tester.ListPackages(t.Context(), []string{"apt", "rpm", "apk"})
	require.NoError(t, err)
	assert.Empty(t, list.Installed["rpm"])
	assert.Empty(t, list.Installed["apk"])
	byName := map[string]ability.InstalledPackage{}
	for _, p := range list.Installed["apt"] {
		byName[p.Name] = p
	}
	bash := installed(t, s, "bash")
	assert.Equal(t, []string{bash.Version, bash.Arch, "shells"}, []string{byName["bash"].Version, byName["bash"].Arch, byName["bash"].Category})
	assert.NotContains(t, byName, "tiny-c++")

	list, err = s.Root.ListPackages(t.Context(), []string{"rpm"})
	require.NoError(t, err)
	assert.Empty(t, list.Installed["apt"])
}

func readsPolicies(t *testing.T, s target) {
	quick := look(t, s.Tester, false, "bash", "tiny-none")
	assert.Nil(t, quick.System.Policies)
	assert.True(t, quick.System.Find("bash").Installed())
	assert.Equal(t, quick.Arch, quick.System.Find("bash").Arch)
	assert.Zero(t, quick.System.Find("tiny-none"))

	full := look(t, s.Tester, true, "tiny-h*", "tiny-none").System
	assert.Equal(t, "2.0", full.Policies["tiny-hello"].Candidate)
	assert.Equal(t, []string{"2.0", "1.0"}, full.Policies["tiny-hello"].Versions)
	assert.NotContains(t, full.Policies, "tiny-none")
	assert.True(t, full.Find("cron").Installed())
	assert.NotNil(t, look(t, s.Root, true, "tiny-none").System.Policies)
	assert.Nil(t, look(t, s.Root, true).System.Policies)
}

func stamps(t *testing.T, s target) {
	before := look(t, s.Root, false)
	assert.True(t, before.HasLists)
	assert.False(t, before.HasArchives)
	assert.Equal(t, before.Stamp, look(t, s.Tester, false).Stamp)
	s.Write(t, "/etc/apt/sources.list", "deb [trusted=yes] file:/srv/repo/. ./\n")
	succeed(t, s.Root, apt("update"))
	after := look(t, s.Root, false)
	assert.NotEqual(t, before.Stamp, after.Stamp)
	assert.LessOrEqual(t, before.Now-1, after.Updated) // A file's time may be a tick behind the clock.
	assert.LessOrEqual(t, after.Updated, after.Now)
}

func marks(t *testing.T, s target) {
	assert.Contains(t, succeed(t, s.Root, apt("install", "tiny-app")), "tiny-app tiny-lib")
	assert.Empty(t, succeed(t, s.Root, apt("install", "tiny-app")))
	automatic := look(t, s.Tester, false, "tiny-app", "tiny-lib").Automatic
	assert.Contains(t, automatic, "tiny-lib")
	assert.NotContains(t, automatic, "tiny-app")

	removal := apt("remove", "tiny-app")
	removal.AutoRemove = true
	removal.Simulate = true
	assert.Contains(t, succeed(t, s.Root, removal), "2 to remove")
	succeed(t, s.Root, apt("manual", "tiny-lib"))
	assert.NotContains(t, look(t, s.Root, false, "tiny-lib").Automatic, "tiny-lib")
	assert.Contains(t, succeed(t, s.Root, removal), "1 to remove")
}

func purges(t *testing.T, s target) {
	succeed(t, s.Root, apt("install", "tiny-conf"))
	removal := apt("remove", "tiny-conf")
	succeed(t, s.Root, removal)
	assert.Equal(t, byte('c'), installed(t, s, "tiny-conf").State)
	assert.True(t, s.Stat(t, "/etc/tiny.conf").Exists)
	removal.Purge = true
	succeed(t, s.Root, removal)
	assert.False(t, installed(t, s, "tiny-conf").HasConfig())
	assert.False(t, s.Stat(t, "/etc/tiny.conf").Exists)
}

func readsFiles(t *testing.T, s target) {
	file, err := s.Tester.ReadPackageFile(t.Context(), helloFile)
	require.NoError(t, err)
	assert.Equal(t, ability.PackageFile{Path: helloFile, Version: "1.0"}, file)

	succeed(t, s.Root, apt("install", "tiny-hello"))
	file, err = s.Root.ReadPackageFile(t.Context(), helloFile)
	require.NoError(t, err)
	assert.Equal(t, installed(t, s, "tiny-hello"), file.Have)
	assert.Equal(t, "2.0", file.Have.Version)

	older := apt("install", helloFile)
	assert.Contains(t, fail(t, s.Root, older), "--allow-downgrades")
	older.AllowDowngrades = true
	succeed(t, s.Root, older)
	assert.Equal(t, "1.0", installed(t, s, "tiny-hello").Version)

	s.Write(t, "/home/tester/text.deb", "no package\n")
	for name, path := range map[string]string{"~/text.deb": "/home/tester/text.deb", "$HOME/none.deb": "/home/tester/none.deb"} {
		_, err = s.Tester.ReadPackageFile(t.Context(), name)
		rejection := contract.Rejection(t, err)
		assert.Equal(t, 2, rejection.Status)
		assert.ErrorContains(t, rejection, path)
	}
}

func obeysLimits(t *testing.T, s target) {
	older := apt("install", "tiny-hello=1.0")
	older.AllowDowngrades = true
	succeed(t, s.Root, older)
	upgrade := ability.AptCommand{Verb: "upgrade", Simulate: true}
	assert.Contains(t, succeed(t, s.Root, upgrade), "1 upgraded")
	onlyUpgrade := ability.AptCommand{Verb: "install", Operands: []string{"tiny-hello", "tiny-c++"}, OnlyUpgrade: true, Simulate: true}
	assert.Contains(t, succeed(t, s.Root, onlyUpgrade), "1 upgraded, 0 newly installed")

	assert.Contains(t, fail(t, s.Root, ability.AptCommand{Verb: "remove", Operands: []string{"tiny-hello"}, NoRemove: true}), "remove is disabled")
	assert.Contains(t, fail(t, s.Root, ability.AptCommand{Verb: "upgrade", Release: "none"}), "APT::Default-Release")
	assert.Equal(t, "1.0", installed(t, s, "tiny-hello").Version)
}

func reportsFailure(t *testing.T, s target) {
	var stdout, stderr strings.Builder
	cmd := apt("install", "tiny-c++", "tiny-none")
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	out, err := s.Root.RunApt(t.Context(), cmd)
	require.NoError(t, err)
	assert.Equal(t, ability.AptOutput{Status: 100, Stdout: stdout.String(), Stderr: stderr.String()}, out)
	assert.Contains(t, out.Stderr, "Unable to locate package tiny-none")
	assert.False(t, installed(t, s, "tiny-c++").Installed())
}

func needsRoot(t *testing.T, s target) {
	cmd := apt("install", "tiny-c++")
	assert.Contains(t, fail(t, s.Tester, cmd), "are you root?")
	assert.Contains(t, fail(t, s.Tester, apt("update")), "Permission denied")
	cmd.Simulate = true
	cmd.PolicyRcD = new(101)
	assert.Contains(t, succeed(t, s.Tester, cmd), "1 newly installed")
	assert.False(t, installed(t, s, "tiny-c++").Installed())
}

func makesADirectory(t *testing.T, s target) {
	for _, packages := range []ability.Packages{s.Root, s.Tester} {
		dir, remove, err := packages.MakeDownloadDir(t.Context())
		require.NoError(t, err)
		assert.Equal(t, fs.ModeDir|0o755, s.Stat(t, dir).Mode)
		s.Write(t, dir+"/package.deb", "")
		remove()
		assert.False(t, s.Stat(t, dir).Exists)
	}
}
