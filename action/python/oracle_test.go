package python_test

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/pyhost"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/result"
)

// TestNativeActionsAgreeWithModules runs generated tasks through a native action
// and through the real module, on equal trees. DROVER_SEED gives other tasks.
func TestNativeActionsAgreeWithModules(t *testing.T) {
	seed, _ := strconv.ParseUint(os.Getenv("DROVER_SEED"), 10, 64)
	for name, generate := range map[string]func(*dice) map[string]any{
		"file": fileArgs, "lineinfile": lineArgs, "blockinfile": blockArgs, "replace": replaceArgs,
	} {
		native := builtin.Actions()[name]
		t.Run(name, func(t *testing.T) {
			h := pyhost.New(t, testenv.Ansible(t))
			t.Parallel()
			h.Vars["ansible_python_interpreter"] = testenv.Ansible(t) + "/bin/python3"
			d := &dice{rand.New(rand.NewPCG(seed, 1)), filepath.Join(t.TempDir(), "tree")}
			statuses := map[result.Status]int{}
			for range 200 {
				content, args := d.content(), generate(d)
				check := d.IntN(5) == 0
				if deliberate(name, content, args, check) {
					continue
				}
				ours, theirs := drover.Task{Action: native, Args: args}, h.Module(name, nil)
				theirs.Args = args
				if check {
					ours.Check, theirs.Check = executor.On, executor.On
				}
				want, got := observe(h, d.root, content, theirs), observe(h, d.root, content, ours)
				got.keepKeysOf(want)
				assert.Equal(t, want, got, "seed %d, check %v, content %q, %s: %#v", seed, check, content, name, args)
				statuses[want.Statuses[0]]++
			}
			assert.Greater(t, statuses[result.Changed], 20, "%v", statuses)
			assert.Greater(t, statuses[result.OK], 5, "%v", statuses)
		})
	}
}

// deliberate reports whether a task meets a difference that docs/compatibility.md
// lists. Files with CRLF are another, and are not generated.
func deliberate(name, content string, args map[string]any, check bool) bool {
	is := func(option string, ends ...string) bool {
		text, _ := args[option].(string)
		return slices.ContainsFunc(ends, func(end string) bool { return strings.HasSuffix(text, end) })
	}
	removes := args["state"] == "absent" || args["block"] == ""
	unended := content != "" && !strings.HasSuffix(content, "\n")
	links := is("state", "link", "hard")
	switch {
	case name == "file" && is("path", "/link", "/dangling") && (is("state", "touch") || args["state"] == nil),
		name == "file" && check && removes:
		return true // which path the result describes
	case links && (args["src"] == args["path"] || is("path", "/file") && is("src", "file", "/link")):
		return true // a link to itself
	case is("state", "hard") && is("src", "/link", "/dangling", "/dir", "/empty"):
		return true // a hard link to what is not a file
	case links && check && (is("path", "/sub/new") || is("src", "/new", "nothing", "/dangling") || args["src"] == "file"),
		links && is("path", "/dangling") && is("src", "nothing"):
		return true // a missing source is forgiven in check mode, and if the link is right
	case name == "file":
		return false
	case args["mode"] != nil && (is("path", "/link") || args["after"] != nil || args["before"] != nil):
		return true // Ansible leaves the mode unset
	case args["firstmatch"] == true && args["search_string"] != nil && (args["insertbefore"] != nil || args["insertafter"] != nil):
		return true // Ansible adds the line again if it is below the anchor
	case is("path", "/new") && args["backrefs"] == true && args["mode"] != nil:
		return true // Ansible fails to set the mode of a file that it did not make
	case is("path", "/sub/new") && (removes || args["backrefs"] == true), args["backup"] != nil && args["validate"] != nil:
		return true // Ansible leaves a folder or a backup though it writes nothing
	}
	// Ansible adds line ends to a file that it only removes from, and misses a closing marker that has none.
	return name == "blockinfile" && (strings.HasSuffix(content, "END ANSIBLE MANAGED BLOCK") ||
		removes && (unended || args["append_newline"] == true || args["prepend_newline"] == true))
}

// observation is what running a task twice gives.
type observation struct {
	Statuses []result.Status
	Data     []map[string]any
	Tree     map[string]string
}

// keepKeysOf drops the keys that a native action adds to those of the module.
func (o observation) keepKeysOf(theirs observation) {
	for i, data := range o.Data[:min(len(o.Data), len(theirs.Data))] {
		maps.DeleteFunc(data, func(key string, _ any) bool { _, ok := theirs.Data[i][key]; return !ok })
	}
}

var (
	backupSuffix = regexp.MustCompile(`\.\d+\.\d{4}-[\d@:-]+~$`)
	msgDetail    = regexp.MustCompile(`(?s)(: | and ownership, ).*`)
)

func observe(h *pyhost.Target, root, content string, task drover.Task) (o observation) {
	plant(h.T, root, content)
	task.IgnoreErrors = true
	tasks := []drover.Task{task, task}
	if task.Args["backup"] == true {
		tasks = tasks[:1] // two backups in a second may share a name
	}
	for _, r := range h.RunAll(h.T.Context(), tasks...) {
		data := maps.Clone(r.Data)
		delete(data, "diff") // a native action reports these two as events
		delete(data, "warnings")
		for key, v := range data {
			if text, ok := v.(string); ok {
				data[key] = backupSuffix.ReplaceAllString(text, ".backup")
			}
		}
		if msg, ok := data["msg"].(string); ok {
			data["msg"] = msgDetail.ReplaceAllString(msg, "")
		}
		if r.Status == result.Failed {
			data = nil // the wording is each one's own
		}
		o.Statuses, o.Data = append(o.Statuses, r.Status), append(o.Data, data)
	}
	o.Tree = snapshot(h.T, root)
	return o
}

func plant(t testing.TB, root, content string) {
	require.NoError(t, os.RemoveAll(root))
	pyhost.Write(t, root, "dir/inner", content)
	require.NoError(t, os.Mkdir(root+"/empty", 0o750))
	require.NoError(t, os.WriteFile(root+"/file", []byte(content), 0o640))
	require.NoError(t, os.Symlink("file", root+"/link"))
	require.NoError(t, os.Symlink("nothing", root+"/dangling"))
}

func snapshot(t testing.TB, root string) map[string]string {
	tree := map[string]string{}
	require.NoError(t, filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		text, _ := os.Readlink(name)
		if info.Mode().IsRegular() {
			content, _ := os.ReadFile(name)
			text = string(content)
		}
		tree[backupSuffix.ReplaceAllString(name[len(root):], ".backup")] = fmt.Sprintf("%v %q", info.Mode(), text)
		return nil
	}))
	return tree
}

type dice struct {
	*rand.Rand
	root string
}

func pick[T any](d *dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// maybe sets an argument one time in n.
func (d *dice) maybe(n int, args map[string]any, name string, choices ...any) {
	if d.IntN(n) == 0 {
		args[name] = pick(d, choices...)
	}
}

func (d *dice) line() string {
	return pick(d, "port=22", "port=80", "# port=22", "host = é", "", "  indented", "[main]", `path=C:\new`, "a.b*c",
		"# BEGIN ANSIBLE MANAGED BLOCK", "# END ANSIBLE MANAGED BLOCK")
}

func (d *dice) content() (text string) {
	for range d.IntN(8) {
		text += d.line() + "\n"
	}
	return text + pick(d, "", "", "", d.line())
}

var patterns = []any{"^port=", `^#?\s*(port)=(\d+)`, "é", `^\[main\]`, "^$", "absent", `(?i)PORT=(?P<n>\d)`, `\d+$`, "a.b", "MANAGED"}

func (d *dice) editArgs() map[string]any {
	args := map[string]any{"path": d.root + pick(d, "/file", "/file", "/file", "/file", "/file", "/link", "/new", "/sub/new", "/dir")}
	d.maybe(5, args, "mode", "0600", "0640", "u+x,o=r")
	d.maybe(8, args, "backup", true)
	d.maybe(10, args, "validate", "grep -q port %s")
	return args
}

func (d *dice) position(args map[string]any) {
	d.maybe(2, args, pick(d, "insertafter", "insertbefore"), append([]any{"BOF", "EOF"}, patterns...)...)
	d.maybe(3, args, "create", true)
	d.maybe(4, args, "state", "absent")
}

func lineArgs(d *dice) map[string]any {
	args := d.editArgs()
	args["line"] = d.line()
	d.position(args)
	d.maybe(4, args, "firstmatch", true)
	switch d.IntN(5) {
	case 0, 1:
		args["regexp"] = pick(d, patterns...)
	case 2:
		args["search_string"] = pick(d, "port", "a.b*", "absent", "é")
	case 3:
		args["regexp"], args["backrefs"], args["line"] = `^#?\s*(port)=(\d+)`, true, pick(d, `\1=\g<2>0`, `\1=22`, "plain")
	}
	return args
}

func blockArgs(d *dice) map[string]any {
	args := d.editArgs()
	args["block"] = pick(d, "one", "one\ntwo\n", "", "port=22\n\n", `é \1 $x`)
	d.position(args)
	d.maybe(5, args, "marker", "; {mark} mine", "<!-- {mark} -->")
	d.maybe(8, args, "marker_begin", "START")
	d.maybe(4, args, "append_newline", true)
	d.maybe(4, args, "prepend_newline", true)
	return args
}

func replaceArgs(d *dice) map[string]any {
	args := d.editArgs()
	args["regexp"] = pick(d, append([]any{"x*", `\s+`, "$", `(?s)port.*?\n`}, patterns...)...)
	d.maybe(1, args, "replace", "", "new", `<\g<0>>`, `a\nb`, `\\`, "$1 é")
	d.maybe(4, args, "after", patterns...)
	d.maybe(4, args, "before", patterns...)
	return args
}

func fileArgs(d *dice) map[string]any {
	names := []string{"/file", "/dir", "/empty", "/link", "/dangling", "/new", "/sub/new"}
	args := map[string]any{"path": d.root + pick(d, names...)}
	state := pick(d, "", "file", "directory", "directory", "absent", "touch", "link", "link", "hard")
	if state != "" {
		args["state"] = state
	}
	switch state {
	case "link", "hard":
		args["src"] = d.root + pick(d, names...)
		if state == "link" {
			d.maybe(3, args, "src", "file", "nothing")
		}
		d.maybe(2, args, "force", true)
	case "directory":
		d.maybe(3, args, "recurse", true)
	case "touch":
		d.maybe(2, args, "modification_time", "preserve")
		d.maybe(2, args, "access_time", "preserve")
	}
	d.maybe(2, args, "mode", "0700", "0750", 0o755, "u=rwX,go=rX", "g+s", "o-rwx")
	d.maybe(4, args, "follow", false)
	return args
}

// TestFaultsThatTheOracleFound keeps cases that only some seeds generate.
func TestFaultsThatTheOracleFound(t *testing.T) {
	h := pyhost.New(t, testenv.Ansible(t))
	t.Parallel()
	root := filepath.Join(t.TempDir(), "tree")
	for _, c := range []struct {
		name string
		args map[string]any
	}{
		{"file", map[string]any{"path": root + "/sub/new", "src": root + "/file", "state": "link", "mode": "0700"}},
		{"file", map[string]any{"path": root + "/link", "src": root + "/dir", "state": "link"}},
		{"file", map[string]any{"path": root + "/empty", "src": root + "/file", "state": "hard", "force": true}},
		{"blockinfile", map[string]any{"path": root + "/file", "block": "one", "insertafter": "BOF", "marker": "; {mark}"}},
		{"blockinfile", map[string]any{"path": root + "/file", "block": "one", "marker": "# {mark}"}},
	} {
		const content = "# END\nkept\n# BEGIN"
		want := observe(h, root, content, h.Module(c.name, c.args))
		got := observe(h, root, content, drover.Task{Action: builtin.Actions()[c.name], Args: c.args})
		got.keepKeysOf(want)
		assert.Equal(t, want, got, "%v", c.args)
	}
}
