package builtin_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/result"
)

const aptSource = "deb http://a.test/debian stable main"

func aptRig(t *testing.T) *fileRig {
	r := newFileRig(t, drovertest.NewHost(t, "fake"))
	r.dir = "/etc/apt"
	r.write("sources.list", "")
	return r
}

func TestAptRepositoryOnAFakeHost(t *testing.T) {
	r := aptRig(t)
	r.diffs = []result.Diff{}
	const list = "sources.list.d/a_test_debian.list"
	task := builtin.AptRepository{Repo: aptSource, UpdateCache: new(false)}
	res := decodeAs[builtin.AptRepositoryResult](t, r.converges(task))
	assert.Equal(t, []string{r.at(list)}, res.SourcesAdded)
	assert.Equal(t, aptSource+"\n", r.read(list))
	assert.Equal(t, result.Diff{BeforeName: "/dev/null", AfterName: r.at(list), After: aptSource + "\n"}, r.diffs[0])

	task.State = builtin.Absent
	res = decodeAs[builtin.AptRepositoryResult](t, r.converges(task))
	assert.Equal(t, []string{r.at(list)}, res.SourcesRemoved)
	assert.Equal(t, []string{"sources.list", "sources.list.d"}, r.names("."))
}

// TestAptRepositoryWhereAnsibleDiffers has the rows of docs/compatibility.md.
func TestAptRepositoryWhereAnsibleDiffers(t *testing.T) {
	r := aptRig(t)
	const others = "##  deb http://b s m\r\n#\xff\r\ndeb  http://c  s m #x\r\n"
	r.write("sources.list.d/f.list", others+aptSource+"\r\n"+aptSource+"\r\n")
	r.converges(builtin.AptRepository{Repo: aptSource, State: builtin.Absent, UpdateCache: new(false)})
	assert.Equal(t, others, r.read("sources.list.d/f.list"))
	r.converges(builtin.AptRepository{Repo: aptSource, Filename: "f", UpdateCache: new(false)})
	assert.Equal(t, others+aptSource+"\r\n", r.read("sources.list.d/f.list"))
	r.fails(builtin.AptRepository{Repo: "deb http://a.test"}, "Invalid repository string")
}

func TestAptRepositoryRefusesWhatOnlyTheModuleCanDo(t *testing.T) {
	r := aptRig(t)
	r.write("apt.conf.d/usual", "// Dir \"/\";\nDir::Cache::pkgcache \"\";\n")
	r.changes(builtin.AptRepository{Repo: aptSource, UpdateCache: new(false)})
	r.fails(builtin.AptRepository{Repo: "ppa:nginx/stable"}, "Unsupported parameters")
	r.fails(builtin.AptRepository{Repo: aptSource, Filename: "../x"}, "Unsupported parameters")
	for _, setting := range []string{`Dir::Etc::SourceParts "/srv";`, `Dir { Etc "other"; };`, `RootDir "/srv";`} {
		r.write("apt.conf.d/moved", setting)
		r.fails(builtin.AptRepository{Repo: aptSource}, "moved may move the lists")
	}
	newFileRig(t, drovertest.NewHost(t, "other")).fails(builtin.AptRepository{Repo: aptSource}, "does not use apt")
}

func TestAptRepositoryPutsTheListsBackIfTheUpdateFails(t *testing.T) {
	r := newMachineRig(t, `cd /etc/apt/sources.list.d; echo 'deb file:/none ./' >>../sources.list; echo 'deb file:/old ./' | tee own.list >/srv/shared
ln -s /srv/shared linked.list; chown daemon:daemon own.list; chmod 640 own.list; echo '#deb file:/off ./' >off.list`)
	const look = `cd /etc/apt; stat -c '%N %a %U:%G' sources.list sources.list.d/*; ls -A sources.list.d; cat sources.list sources.list.d/*`
	before := r.sh(look)
	r.diffs = []result.Diff{}
	for _, task := range []builtin.AptRepository{
		{Repo: "deb file:/old ./", State: builtin.Absent},
		{Repo: "deb file:/off ./"},
		{Repo: "deb file:/new ./", Filename: "own", Mode: "0600"},
		{Repo: "deb http://ann:HUSH@127.0.0.1:1/ s m"},
	} {
		task.UpdateCacheRetries = 1
		res := r.fails(task, "Failed to update apt cache after 1 retries")
		assert.NotContains(t, fmt.Sprint(res.Msg, r.diffs), "HUSH")
		assert.Equal(t, before, r.sh(look), task.Repo)
	}

	r.env = map[string]any{"APT_CONFIG": "/srv/apt.conf"}
	r.fails(builtin.AptRepository{Repo: aptSource}, "APT_CONFIG")
}
