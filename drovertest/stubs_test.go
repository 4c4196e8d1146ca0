package drovertest_test

import (
	"context"
	"maps"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
)

// runStubbed runs a task on web with its action stubbed.
func runStubbed(t *testing.T, l playbook.Loader, web *drovertest.Host, task string) (*result.TaskResult, []drovertest.StubCall) {
	t.Helper()
	stub := new(drovertest.Stub)
	runner := drover.Runner{Executor: drovertest.Stubs{Tasks: map[string]*drovertest.Stub{"it": stub}}}
	res := runText(t, l, runner, drovertest.Inventory(web), onWeb("{name: it, "+task+"}"))
	return res, stub.Calls()
}

func TestAStubKeepsTheChecksOfArguments(t *testing.T) {
	eachInstallation(t, func(t *testing.T, l playbook.Loader) {
		for task, want := range map[string]string{
			"apt: {name: a, state: presnt}":                                "state",
			"apt: {name: a, state: presnt}, async: 5":                      "state",
			"apt: {name: a, deb: b}":                                       "exclusive",
			"user: {name: a, shel: b}":                                     "shel; did you mean 'shell'?",
			"user: {shell: b}":                                             "missing required arguments: name",
			"user: {login_class: b}":                                       "missing required arguments: name",
			"user: {name: a, login_class: b, state: presnt}":               "state",
			"user: {name: a, umask: '9'}":                                  "umask must be octal",
			"cron: {name: a, job: b, insertafter: c, insertbefore: d}":     "exclusive",
			"copy: {src: a, content: b, dest: /c}":                         "exclusive",
			"template: {src: a, dest: /c, mdoe: '0644'}":                   "did you mean 'mode'?",
			"lineinfile: {path: /a, line: b, regexp: c, search_string: d}": "exclusive",
			"debug: {msg: a, var: b}":                                      "exclusive",
			"pause: {seconds: 1, minutes: 1}":                              "exclusive",
			"command: {cmd: ''}":                                           "no command",
			"systemd: {state: started}":                                    "name",
			"package: {name: a, state: presnt}":                            "state",
			"package: {name: a, state: presnt}, async: 5":                  "state",
			"package: {name: a, state: presnt, use: dnf}":                  "state",
			"package: {name: a, update_cahce: true}":                       "did you mean 'update_cache'?",
			"package: {name: a, deb: b}":                                   "exclusive",
			"service: {name: a, state: strated}":                           "state",
			"service: {name: a, enabeld: true}":                            "did you mean 'enabled'?",
			"service: {state: started}":                                    "name",
			"service: {state: started, use: sysvinit}":                     "name",
			"git: {dest: /a}":                                              "missing required arguments: repo",
			"git: {repo: a, dets: /a}":                                     "did you mean 'dest'?",
			"git: {repo: a, bare: true, separate_git_dir: b}":              "exclusive",
			"git: some text":                                               "raw params",
			"dnf: {name: a, state: presnt}":                                "state",
		} {
			res, calls := runStubbed(t, l, drovertest.NewHost(t, "web"), task)
			assert.Equal(t, result.Failed, res.Status, task)
			assert.Contains(t, res.Msg, want, task)
			assert.Empty(t, calls, task)
		}
	})
}

func TestAStubTakesGoodArgumentsAndTouchesNothing(t *testing.T) {
	marker := filepath.Join(t.TempDir(), "marker")
	lookup := "lookup('pipe', 'touch " + marker + "')"
	tasks := []string{
		"add_host: {name: a}", "approve: {}", "apt: {name: a}", "apt_repository: {repo: deb http://a.invalid b c}",
		"assemble: {src: absent, dest: /a, remote_src: false}", `assert: {that: "` + lookup + `"}`, "async_status: {jid: j1.2}",
		"authorized_key: {user: a, key: 'https://a.invalid/keys'}", "blockinfile: {path: /a, block: b}", "command: a",
		"copy: {src: /absent, dest: /a}", "cron: {name: a, job: b}", `debug: {var: "` + lookup + `"}`, "fail: {}",
		"fetch: {src: /a, dest: " + marker + ", flat: true}", "file: {path: /a}", "find: {paths: /a}",
		"get_url: {url: 'http://a.invalid', dest: /a}", "getent: {database: passwd}", "group: {name: a}", "group_by: {key: a}",
		"hostname: {name: a}", "ini_file: {path: /a, option: b, value: c}", "lineinfile: {path: /a, line: b}", "package: {name: a}",
		"package_facts: {}", "pause: {minutes: 5}", "ping: {}", "raw: a", "reboot: {}", "replace: {path: /a, regexp: b}",
		"script: absent.sh", "service: {name: a, state: started}", "service_facts: {}", "set_fact: {a: b}", "set_stats: {data: {a: 1}}",
		"setup: {}", "shell: a", "slurp: {src: /a}", "stat: {path: /a}", "sysctl: {name: a, value: 1}", "systemd_service: {name: a}",
		"tempfile: {}", "template: {src: pipe.j2, dest: /a}", "unarchive: {src: absent.tar, dest: /a}", "uri: {url: 'http://a.invalid'}",
		"user: {name: a}", "wait_for: {timeout: 60}", "wait_for_connection: {delay: 5}", "synchronize: {src: absent, dest: /a}",

		"wait_for: {port: 1, delay: 5}", "wait_for_connection: {}", "pause: {}", "uri: {url: 'http://a.invalid', src: absent}",
		"user: {name: a, login_class: b}", "apt: {upgrade: yes, update_cache: yes}, async: 5", "apt: {autoclean: true}, async: 5",
		"package: {name: a, enablerepo: b}", "package: {name: a, state: installed}", "package: {name: a, use: apk, no_cache: true}",
		"service: {name: a, state: started, runlevel: b, sleep: 1}", "service: {name: a, enabled: true, runlevels: [3]}",
		"service: {name: a, state: started, daemon_reload: true}", "gather_facts: {parallel: true}", "git: {name: a, dest: /b}",
		"acme.tools.thing: {state: presnt}", "pip: {of_its_own: 1}",
	}
	untried := builtin.Actions()
	maps.DeleteFunc(untried, func(name string, p action.ActionPlugin) bool { return name != p.Info().Name || name == "meta" })
	eachInstallation(t, func(t *testing.T, l playbook.Loader) {
		l.FS.(fstest.MapFS)["pipe.j2"] = &fstest.MapFile{Data: []byte("{{ " + lookup + " }}")}
		for _, task := range tasks {
			name, _, _ := strings.Cut(task, ":")
			delete(untried, name)
			synctest.Test(t, func(t *testing.T) {
				web := drovertest.NewHost(t, "web")
				began := time.Now()
				res, calls := runStubbed(t, l, web, task)
				assert.Equal(t, result.OK, res.Status, "%s: %s", task, res.Msg)
				assert.Len(t, calls, 1, task)
				assert.Zero(t, web.Logins(), task)
				assert.Zero(t, time.Since(began), task)
			})
		}
	})
	assert.Empty(t, untried, "add a task for each built-in action")
	assert.NoFileExists(t, marker)
}

func TestAStubbedPackageFollowsTheHostsManager(t *testing.T) {
	for manager, want := range map[string]result.Status{"apt": result.Failed, "dnf": result.OK, "zypper": result.OK} {
		web := drovertest.NewHost(t, "web")
		web.Facts = map[string]any{"pkg_mgr": manager}
		res, _ := runStubbed(t, playbook.Loader{}, web, "package: {name: a, enablerepo: b}")
		assert.Equal(t, want, res.Status, "%s: %s", manager, res.Msg)
	}
}

// ownApt is a program's action that embeds a built-in one.
type ownApt struct {
	builtin.Apt
	ran *bool
}

func (o ownApt) Run(context.Context, *action.Request) (result.Outcome, error) {
	*o.ran = true
	return result.Outcome{}, nil
}

func TestAStubNeverRunsTheProgramsOwnAction(t *testing.T) {
	ran := false
	l := playbook.Loader{Actions: map[string]action.ActionPlugin{"apt": ownApt{ran: &ran}}}
	for _, task := range []string{"apt: {name: a}", "package: {name: a}", "package: {name: a}, module_defaults: {apt: {purge: true}}"} {
		_, calls := runStubbed(t, l, drovertest.NewHost(t, "web"), task)
		assert.Len(t, calls, 1, task)
		assert.False(t, ran, task)
	}
}

func TestAStubIsSkippedOrPredictedInCheckModeAsItsActionIs(t *testing.T) {
	l := playbook.Loader{FS: fstest.MapFS{"run.sh": {Data: []byte("true")}}}
	for _, task := range []string{
		"command: a", "command: a creates=/there", "shell: a creates=/absent", "script: run.sh", "raw: a", "uri: {url: 'http://a.invalid'}", "tempfile: {}",
	} {
		task += ", check_mode: true"
		web := drovertest.NewHost(t, "web")
		web.WriteFile("/there", "", 0o644)
		want := runText(t, l, drover.Runner{}, drovertest.Inventory(web), onWeb("{name: it, "+task+"}"))
		got, calls := runStubbed(t, l, web, task)
		assert.Equal(t, want.Status, got.Status, task)
		assert.Equal(t, want.Msg, got.Msg, task)
		assert.Equal(t, want.Prediction, got.Prediction, task)
		assert.Empty(t, calls, task)
	}

	res, calls := runStubbed(t, l, drovertest.NewHost(t, "web"), "expect: {command: a, responses: {}}, check_mode: true")
	assert.Equal(t, result.Skipped, res.Status)
	assert.Empty(t, calls)
	_, calls = runStubbed(t, l, drovertest.NewHost(t, "web"), "apt: {name: a}, check_mode: true")
	require.Len(t, calls, 1)
	assert.True(t, calls[0].Check)
}

func TestAStubbedActionKeepsItsInfo(t *testing.T) {
	own := action.Define(action.Info{Name: "own", Once: true}, func(context.Context, *action.Request, struct{}) (result.Outcome, error) {
		return result.Outcome{}, nil
	})
	for check, want := range map[bool]int{false: 1, true: 0} {
		stub := new(drovertest.Stub)
		runner := drover.Runner{Check: check, Executor: drovertest.Stubs{Actions: map[string]*drovertest.Stub{"own": stub}}}
		inv := drovertest.Inventory(drovertest.NewHost(t, "a"), drovertest.NewHost(t, "b"))
		lastResult(t, runner, inv, drover.Play{Hosts: "all", Tasks: []drover.Task{{Action: own(struct{}{})}}})
		assert.Len(t, stub.Calls(), want)
	}
}

func TestAStubRecordsTheUserAndTheDelegate(t *testing.T) {
	for keywords, want := range map[string][2]string{
		"become: false":                  {"", ""},
		"become: true, delegate_to: web": {"root", ""},
		"become_user: ann":               {"", ""},
		"delegate_to: localhost":         {"", "localhost"},
		"become: true, become_user: ann, delegate_to: db.invalid": {"ann", "db.invalid"},
		"vars: {ansible_become: true, ansible_become_user: bob}":  {"bob", ""},
	} {
		_, calls := runStubbed(t, playbook.Loader{}, drovertest.NewHost(t, "web"), "apt: {name: a}, "+keywords)
		require.Len(t, calls, 1, keywords)
		assert.Equal(t, want, [2]string{calls[0].User, calls[0].Delegate}, keywords)
	}
}

func TestAStubAnswersToAModulesOtherNames(t *testing.T) {
	for key, task := range map[string]string{
		"dnf":                        "yum: name=a",
		"yum":                        "ansible.builtin.dnf: name=a",
		"timezone":                   "community.general.timezone: name=UTC",
		"community.general.timezone": "timezone: name=UTC",
	} {
		stub := new(drovertest.Stub)
		runner := drover.Runner{Executor: drovertest.Stubs{Actions: map[string]*drovertest.Stub{key: stub}}}
		runText(t, playbook.Loader{}, runner, drovertest.Inventory(drovertest.NewHost(t, "web")), onWeb(task))
		assert.Len(t, stub.Calls(), 1, key)
	}

	test := &complaints{TB: t}
	runner := drover.Runner{Executor: drovertest.Stubs{Actions: map[string]*drovertest.Stub{"dnf": {}, "user": {}}}}
	inv := drovertest.Inventory(drovertest.NewHost(test, "web"))
	assert.Contains(t, runText(t, playbook.Loader{}, runner, inv, onWeb("yum: naem=a")).Msg, "naem")
	runText(t, playbook.Loader{}, runner, inv, onWeb("other.collection.user: name=a"))
	assert.Contains(t, test.only(t), "other.collection.user")
}
