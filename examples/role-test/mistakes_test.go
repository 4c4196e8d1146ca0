package roletest_test

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

// mistakes each replace some text of the project. caught is part of what the test then says.
var mistakes = []struct{ name, right, wrong, caught string }{
	{"a misspelt state", "state: present", "state: presnt", "value of state must be one of"},
	{"a misspelt option", "shell:", "shel:", "shel"},
	{"a missing name", "    name: inbox\n", "", "missing required arguments: name"},
	{"an owner that nobody creates", "owner: inbox", "owner: inboxd", "invalid user: 'inboxd'"},
	{"a missing become", "  become: true\n", "", "are you root?"},
	{"a misspelt package", "name: inboxd\n    state: present", "name: inbox-d\n    state: present", "No package matching 'inbox-d'"},
	{"a folder that nobody makes", "dest: /etc/inboxd/", "dest: /etc/inbox/", "/etc/inbox does not exist"},
	{"a unit that nothing provides", "name: inboxd\n    state: started", "name: inbox\n    state: started", "Could not find the requested service inbox"},
	{"an undefined variable", "port = {{ inbox_port }}", "port = {{ inboxd_port }}", "inboxd_port"},
	{"a mode without its zero", `mode: "0640"`, "mode: 640", "the configuration is"},
	{"a missing notify", "  notify: Restart inboxd\n", "", "must restart once"},
	{"a restart in every run", "state: started", "state: restarted", `the task "inbox : Start it"`},
	{"a service that is off after a boot", "enabled: true", "enabled: false", "does not survive a reboot"},
	{"an hour that no day has", `hour: "3"`, `hour: "24"`, "bad hour"},
	{"the wrong port", "localhost:{{ inbox_port }}", "localhost", "refused"},
	{"a change in check mode", "- name: Start it", "- file: path=/srv/up state=touch\n  check_mode: false\n- name: Start it", "check mode must change nothing"},
}

func TestEachMistakeIsCaught(t *testing.T) {
	for _, mistake := range mistakes {
		t.Run(mistake.name, func(t *testing.T) {
			test := &listener{TB: t}
			checkRole(test, plant(t, mistake.right, mistake.wrong))
			if !strings.Contains(test.said, mistake.caught) {
				t.Errorf("the test must say %q", mistake.caught)
			}
			t.Log(test.said) // Run with -v to read it.
		})
	}
}

// plant returns the project, with wrong in the one place that has right.
func plant(t *testing.T, right, wrong string) fs.FS {
	project := fstest.MapFS{}
	places := 0
	names, _ := fs.Glob(os.DirFS("."), "roles/*/*/*")
	for _, name := range append(names, "site.yml") {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		places += strings.Count(string(text), right)
		project[name] = &fstest.MapFile{Data: []byte(strings.Replace(string(text), right, wrong, 1))}
	}
	if places != 1 {
		t.Fatalf("the project has %q in %d places", right, places)
	}
	return project
}

// A listener keeps the failures that would fail a test.
type listener struct {
	testing.TB
	said string
}

func (l *listener) Error(args ...any)                 { l.said += fmt.Sprintln(args...) }
func (l *listener) Errorf(format string, args ...any) { l.Error(fmt.Sprintf(format, args...)) }
func (l *listener) Failed() bool                      { return l.said != "" }
