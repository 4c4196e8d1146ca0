package report_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
	"github.com/drover/drover/result/report"
	"github.com/drover/drover/strategy"
)

// shop returns n web hosts and, last, a load balancer.
func shop(t *testing.T, n int) (hosts []*drovertest.Host) {
	for i := range n {
		h := drovertest.NewHost(t, fmt.Sprint("web", i+1), drovertest.Rule{Command: "touch *"})
		h.Groups = []string{"web"}
		h.Vars = map[string]any{"root": "/srv/shop"}
		h.WriteFile("/srv/shop/shop.conf", "name = shop\nworkers = 4\ndebug = off\n", 0o644)
		hosts = append(hosts, h)
	}
	return append(hosts, drovertest.NewHost(t, "lb"))
}

func load(t *testing.T, text string) []drover.Play {
	loader := playbook.Loader{FS: fstest.MapFS{
		"site.yml": {Data: []byte(text)},
		"more.yml": {Data: []byte("- {name: inner, copy: {dest: /srv/shop/inner, content: x}}")},
		"sets.yml": {Data: []byte("- {set_fact: {flag: true}, register: inner, notify: restart}")},
		"vars.yml": {Data: []byte("flag: true")},
		"job.sh":   {Data: []byte("true")},
	}}
	plays, err := loader.Load(t.Context(), "site.yml")
	require.NoError(t, err)
	return plays
}

// dryRun returns the plan and the log of a dry run, whose replay must give the same plan.
func dryRun(t *testing.T, hosts []*drovertest.Host, plays ...drover.Play) (plan, log string) {
	t.Helper()
	var live, stored, replayed bytes.Buffer
	runner := drover.Runner{Check: true, Diff: true, Callbacks: []result.Handler{&report.Plan{Out: &live}, &report.JSONLines{Out: &stored}}}
	recap, err := runner.Run(t.Context(), drovertest.Inventory(hosts...), plays...)
	require.NotNil(t, recap, "%v", err)
	feed(t, &report.Plan{Out: &replayed}, read(t, stored.String())...)
	assert.Equal(t, live.String(), replayed.String())
	return live.String(), stored.String()
}

func golden(t *testing.T, name, got string) {
	t.Helper()
	if *update {
		require.NoError(t, os.WriteFile("testdata/"+name, []byte(got), 0o644))
	}
	want, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	assert.Equal(t, string(want), got)
}

func TestPlanOfAPlaybook(t *testing.T) {
	text, err := os.ReadFile("testdata/plan.yml")
	require.NoError(t, err)
	hosts := shop(t, 3)
	hosts[2].Vars["workers"] = 16
	hosts[2].Vars["ansible_become_user"] = "shop"
	plan, log := dryRun(t, hosts, load(t, string(text))...)
	golden(t, "plan-3.txt", plan)
	assert.NotContains(t, log, "hunter2")
}

func TestPlanOfManyHosts(t *testing.T) {
	hosts := shop(t, 300)
	hosts[16].Vars["workers"] = 16
	hosts[40].SetReachable(false)
	hosts[41].Vars["root"] = "/nowhere"
	plan, _ := dryRun(t, hosts, load(t, `
- name: Shop
  hosts: web
  serial: 100
  tasks:
    - {name: Tune, lineinfile: {path: "{{ root }}/shop.conf", regexp: ^workers, line: "workers = {{ workers | default(8) }}"}}
    - {name: "Name {{ inventory_hostname }}", copy: {dest: "{{ root }}/node", content: "{{ inventory_hostname }}.example.com\n"}}
    - {name: List the seeds, copy: {dest: "{{ root }}/seeds", content: "web1 web2 web3\n"}}
    - {name: Some, command: some, when: "inventory_hostname is match('web(2.|1..)$')"}
`)...)
	golden(t, "plan-300.txt", plan)
}

func TestPlanOfSteps(t *testing.T) {
	drain := action.Define(action.Info{Name: "drain", Check: true}, func(ctx context.Context, req *action.Request, host string) (result.Outcome, error) {
		if _, err := action.Call(ctx, req, builtin.Command{Argv: []string{"lbctl", "drain", host}}); err != nil {
			return result.Outcome{}, err
		}
		_, err := action.Call(ctx, req, builtin.Shell{Cmd: "sync", Executable: "/bin/bash", Stdin: "hunter2"})
		return result.Outcome{}, err
	})
	upgrade := drover.Steps(func(ctx context.Context, h *drover.Host) error {
		_, _ = drover.Do(ctx, h.Observing().Named("Look"), builtin.Command{Cmd: "touch nothing"})
		_, _ = drover.Do(ctx, h.On("lb").As("haproxy").Named("Drain "+h.Name()), drain(h.Name()))
		order := []string{"stop", "flush"}
		if h.Name() == "web3" {
			order = []string{"flush", "stop"}
		}
		for _, verb := range order {
			_, _ = drover.Do(ctx, h.Named(verb), builtin.Command{Cmd: "shopctl " + verb})
		}
		_, err := drover.Do(ctx, h, builtin.Copy{Dest: "/srv/shop/version", Content: "2.0\n"})
		if h.Name() == "web2" {
			return io.ErrUnexpectedEOF
		}
		return err
	})
	play := drover.Play{Name: "Shop", Hosts: "web", Strategy: strategy.Rolling{Window: 1, MaxFailures: 3}, Tasks: []drover.Task{{Name: "Upgrade", Action: upgrade}}}
	plan, log := dryRun(t, shop(t, 3), play)
	golden(t, "plan-steps.txt", plan)
	assert.NotContains(t, log, "hunter2")
}

func TestPredictionsSayWhatTheyDependOn(t *testing.T) {
	_, log := dryRun(t, shop(t, 2), load(t, `
- hosts: web
  gather_facts: false
  vars: {indirect: "{{ out.stdout }}"}
  handlers:
    - {name: doubtful handler, ping: }
    - {name: certain handler, ping: }
  tasks:
    - {name: source, command: look, register: out}
    - {name: guarded, script: job.sh creates=/nothing, register: guarded}
    - {name: looped, command: look, loop: [1], register: looped}
    - {name: sure, stat: {path: /srv}, register: sure}
    - {name: by condition, ping: , when: out.rc == 1, register: passed_on}
    - {name: by a skip, ping: , when: passed_on is skipped}
    - {name: by a template, ping: {data: "x{{ indirect }}"}}
    - {name: by hostvars, ping: {data: "x{{ hostvars.web2.out.rc }}"}}
    - {name: by a loop, ping: , loop: "{{ out.stdout_lines }}"}
    - {name: by items, ping: , loop: "{{ looped.results }}"}
    - {name: by creates, ping: , when: guarded.stdout is defined}
    - {name: sets, set_fact: {derived: "{{ out.rc }}"}}
    - {name: by a fact, ping: , when: derived == 0, changed_when: true, notify: [doubtful handler, certain handler]}
    - {name: includes, include_tasks: more.yml, when: out.rc == 0}
    - {name: might set, set_fact: flag=true, when: out.rc == 1}
    - {name: by no fact, ping: , when: flag is defined}
    - {name: sets again, set_fact: {derived: 0}}
    - {name: certain, ping: , when: derived == 0 and sure.stat.exists, changed_when: true, notify: certain handler}
`)...)
	got := map[string]string{}
	for _, e := range read(t, log) {
		if e, ok := e.(*result.TaskResult); ok && e.Host == "web1" {
			require.NotEqual(t, result.Failed, e.Status, e.Msg)
			if e.Prediction != nil && e.Prediction.DependsOn != nil {
				got[e.Task.Name] = strings.Join(e.Prediction.DependsOn, ",")
			}
		}
	}
	assert.Equal(t, map[string]string{
		"by condition": "source", "by a skip": "source", "by a template": "source", "by hostvars": "source", "by a loop": "source",
		"by items": "looped", "by creates": "guarded", "by a fact": "source", "includes": "source", "inner": "source",
		"doubtful handler": "source", "might set": "source", "by no fact": "source",
	}, got)
}

func TestPlanKeepsSecrets(t *testing.T) {
	const password = "it's hunter2"
	become := &connection.Become{Password: password}
	plan, log := dryRun(t, shop(t, 1), drover.Play{Hosts: "web", Become: become, Tasks: []drover.Task{
		{Name: "masked", Action: builtin.Command{Argv: []string{"login", password}}},
		{Name: "in text", Action: builtin.Raw{Cmd: "login " + password}},
		{Name: "asked", Action: builtin.Approve{Prompt: password}},
		{Name: "hidden", Action: builtin.Shell{Cmd: "swordfish"}, NoLog: true},
		{Name: "hidden gate", Action: builtin.Approve{Prompt: "swordfish"}, NoLog: true},
	}})
	for _, secret := range []string{"hunter2", "swordfish"} {
		assert.NotContains(t, plan+log, secret)
	}
	assert.Equal(t, 2, strings.Count(plan, "$ login "))
	assert.Contains(t, plan, "hidden (shell)\n  ? cannot be predicted on web1")
	assert.Contains(t, plan, "hidden gate (approve)\n  > would ask")
}

func TestPlanMasksAFetchedSecret(t *testing.T) {
	hosts := shop(t, 2)
	for _, h := range hosts[:2] {
		h.Vars["token"] = connection.NewSecret("token", func(context.Context) (string, error) { return "hunter2-" + h.Name, nil })
	}
	plan, log := dryRun(t, hosts, load(t, `
- hosts: web
  gather_facts: false
  tasks:
    - copy: {dest: "/srv/shop/{{ token }}", content: "token = {{ token }}"}
    - stat: {path: "/srv/shop/{{ token }}"}
    - file: {path: /srv/shop/link, state: link, force: true, src: "/{{ token }}"}
    - {command: "login {{ item }}", loop: ["{{ token }}"]}
    - {name: hidden, copy: {dest: /srv/shop/swordfish, content: ""}, no_log: true}
`)...)
	assert.Contains(t, plan, "+token = ********")
	assert.Contains(t, plan, "$ login ********")
	assert.NotContains(t, plan+log, "hunter2")
	assert.NotContains(t, plan+log, "swordfish")
}

func TestARealRunIsNoPlan(t *testing.T) {
	var out bytes.Buffer
	runner := drover.Runner{Callbacks: []result.Handler{&report.Plan{Out: &out}, &report.JSONLines{Out: &out}}}
	play := drover.Play{Hosts: "web", Tasks: []drover.Task{{Action: builtin.Command{Cmd: "touch it"}}, {Action: builtin.Debug{Verbosity: 3}}}}
	_, err := runner.Run(t.Context(), drovertest.Inventory(shop(t, 1)...), play)
	require.NoError(t, err)
	assert.Contains(t, out.String(), "\nNOT A PLAN")
	assert.NotContains(t, out.String(), "would")
	assert.NotContains(t, out.String(), `"prediction"`)
}

// BenchmarkPlanOfASharedDiff reports what a plan holds for 300 hosts that each get a file of 100 KB with their own name in it.
func BenchmarkPlanOfASharedDiff(b *testing.B) {
	content := strings.Repeat("a line of a long file, which is fifty bytes long.\n", 2000)
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	for b.Loop() {
		plan := &report.Plan{Out: io.Discard}
		before := heap()
		for i := range 300 {
			o := result.Origin{Host: fmt.Sprint("web", i), Task: result.TaskInfo{ID: 1, Check: true}}
			require.NoError(b, plan.Handle(b.Context(), &result.FileDiff{Origin: o, Diff: result.Diff{After: content + o.Host}}))
			require.NoError(b, plan.Handle(b.Context(), &result.TaskResult{Origin: o, Report: result.Report{Status: result.Changed, Changed: true}}))
		}
		b.ReportMetric(heap()-before, "B-held")
		require.NoError(b, plan.Handle(b.Context(), &result.Recap{}))
	}
}

func TestDoubtReachesSteps(t *testing.T) {
	write := drover.Steps(func(ctx context.Context, h *drover.Host) error {
		if upgraded, _ := action.Get[bool](h.Vars(), "upgraded"); upgraded {
			return nil
		}
		_, err := drover.Do(ctx, h, builtin.Copy{Dest: "/srv/shop/version", Content: "2.0"})
		return err
	})
	plan, _ := dryRun(t, shop(t, 1), drover.Play{Hosts: "web", Tasks: []drover.Task{
		{Name: "look", Action: builtin.Command{Cmd: "version"}, Register: "version"},
		{Action: builtin.SetFact{Vars: map[string]any{"upgraded": true}}, When: action.Expr("version.stdout == '2.0'")},
		{Name: "write", Action: write},
	}})
	assert.Contains(t, plan, "write : copy\n  ? may change web1\n      depends on \"look\"")
}

func TestPlanSaysWhatItMayHavePassedOver(t *testing.T) {
	for tasks, want := range map[string]string{
		`{block: [fail: , command: later], rescue: [ping: ]}`:                 "INCOMPLETE PLAN",
		`{command: look, register: out}, {meta: end_host, when: out.rc == 0}`: "the real run may have other tasks",
		`{fail: , ignore_errors: true}`:                                       "PLAN: what a real run would do",
		`{copy: {dest: /srv/shop/x, content: x}, changed_when: false}`:        "~ would change web1",
	} {
		plan, _ := dryRun(t, shop(t, 1), load(t, "- {hosts: web, tasks: ["+tasks+"]}")...)
		assert.Contains(t, plan, want)
	}
}
