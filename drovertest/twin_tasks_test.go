package drovertest_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// A twinTask is one generated call of a built-in action.
type twinTask struct {
	action string
	args   twinArgs
	// user is whom to become, or empty.
	user  string
	check bool
}

type twinArgs = map[string]any

func (t twinTask) String() string {
	args, _ := json.Marshal(t.args) // They are plain values.
	return fmt.Sprintf("%s %s become=%q check=%t", t.action, args, t.user, t.check)
}

func (t twinTask) startsUnits() bool {
	return slices.Contains([]string{"service", "systemd_service", "apt", "package"}, t.action)
}

// A twinSubject is a kind of sequence. Each mixes in tasks of the others, so that they meet.
type twinSubject struct {
	name  string
	tasks int
	// rootShare is how many tasks in a hundred run as root.
	rootShare int
	mix       []weighted
}

type weighted struct {
	weight   int
	generate func(*twinDice) twinTask
}

var twinSubjects = []twinSubject{
	{"files", 350, 50, []weighted{{10, fileTask}, {6, copyTask}, {6, editTask}, {5, lookTask}, {3, otherFileTask}}},
	{"accounts", 180, 88, []weighted{{12, userTask}, {4, groupTask}, {2, getentTask}, {3, keyTask}, {2, homeTask}, {1, cronTask}, {1, setupTask}}},
	{"packages", 60, 90, []weighted{{12, aptTask}, {1, packageFactsTask}, {2, repositoryTask}, {3, configurationTask}, {3, serverTask}}},
	{"units", 140, 92, []weighted{{7, unitFileTask}, {14, unitTask}, {1, serviceFactsTask}, {1, unitUserTask}}},
	{"settings", 110, 75, []weighted{{6, cronTask}, {6, sysctlTask}, {2, hostnameTask}, {2, setupTask}, {1, localFactTask}}},
}

// twinOpening makes the places and the user that the other tasks start from.
var twinOpening = []twinTask{
	{action: "user", user: "root", args: twinArgs{"name": "ann", "groups": []any{"staff"}}},
	{action: "file", user: "root", args: twinArgs{"path": "/srv/twin", "state": "directory", "mode": "1777"}},
	{action: "file", user: "root", args: twinArgs{"path": "/srv/twin/d", "state": "directory", "mode": "2775", "owner": "tester", "group": "staff"}},
	{action: "copy", args: twinArgs{"dest": "/srv/twin/a", "content": "one\n"}},
	{action: "copy", args: twinArgs{"dest": "/srv/twin/d/a", "content": "one\n", "mode": "0664"}},
}

func (s twinSubject) sequence(d *twinDice) []twinTask {
	var generators []func(*twinDice) twinTask
	for _, w := range s.mix {
		for range w.weight {
			generators = append(generators, w.generate)
		}
	}
	tasks := slices.Clone(twinOpening)
	if s.name == "units" {
		tasks = append(tasks, d.firstUnits()...)
	}
	for len(tasks) < s.tasks {
		task := pickOf(d, generators...)(d)
		task.user = "root"
		if !d.chance(s.rootShare) {
			task.user = pickOf(d, "", "", "", "ann", "ann", "nobody")
		}
		task.check = d.chance(12)
		tasks = append(tasks, task)
		// Only a repeated task is likely to find all as it should be. Some actions have no other way.
		if d.chance(12) || slices.Contains([]string{"assemble", "template", "unarchive"}, task.action) && d.chance(50) {
			task.check = d.chance(12)
			tasks = append(tasks, task)
		}
	}
	return tasks
}

// twinDice make the choices of one sequence.
type twinDice struct {
	*rand.Rand
	// sources is the folder from twinSources.
	sources string
}

func (d *twinDice) chance(percent int) bool { return d.IntN(100) < percent }

func pickOf[T any](d *twinDice, choices ...T) T { return choices[d.IntN(len(choices))] }

// word picks one of the words of a text.
func (d *twinDice) word(words string) string { return pickOf(d, strings.Fields(words)...) }

// some picks at least one of the words, and at most that many.
func (d *twinDice) some(most int, words string) (picked []any) {
	for range 1 + d.IntN(most) {
		picked = append(picked, d.word(words))
	}
	return picked
}

// An option is given in that many tasks of a hundred, with one of its values.
type option struct {
	percent int
	values  []any
}

func maybe(percent int, values ...any) option { return option{percent, values} }

func always(values ...any) option { return option{100, values} }

// task returns a call of an action. Each argument is an option, or else the value itself.
func (d *twinDice) task(action string, all ...twinArgs) twinTask {
	task := twinTask{action: action, args: twinArgs{}}
	for _, args := range all {
		for _, name := range slices.Sorted(maps.Keys(args)) {
			switch o, isOption := args[name].(option); {
			case !isOption:
				task.args[name] = args[name]
			case d.chance(o.percent):
				task.args[name] = pickOf(d, o.values...)
			}
		}
	}
	return task
}
