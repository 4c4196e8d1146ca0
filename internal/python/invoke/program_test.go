package invoke_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/pyhost"
	"github.com/drover/drover/internal/dev/testenv"
)

const awkward = "a 'b' \"c\" \"\"\" ''' $(exit 1) `x` \\n \\c %s\né {{ x }}"

// withScripts returns a host that has these modules, and neither ansible-core nor Python.
func withScripts(t *testing.T, scripts map[string]string) *host {
	h := newHost(t, t.TempDir())
	h.Vars["ansible_python_interpreter"] = "/no/python"
	files := fstest.MapFS{}
	for name, text := range scripts {
		files["library/"+name] = &fstest.MapFile{Data: []byte(text)}
	}
	h.Library.FS, h.Library.Modules = files, []string{"library"}
	return h
}

func TestScriptModulesGetTheirArgumentsAsText(t *testing.T) {
	h := withScripts(t, map[string]string{
		"json.sh":   "#!/bin/sh\n# WANT_JSON\necho noise; cat \"$1\"",
		"inline.sh": "#!/bin/sh\ncat <<'END'\n<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>\nEND",
		"pairs":     "#!/bin/sh\n. \"$1\"\nprintf %s \"$text|$flag|$_ansible_check_mode|$FROM_TASK\" >\"$to\"; echo '{\"changed\": true}'",
	})
	for _, name := range []string{"json", "inline"} {
		data := h.ok(h.Module(name, map[string]any{"text": awkward, "list": []int{1}, "name": drover.Template("{{ inventory_hostname }}")}))
		assert.Equal(t, []any{awkward, []any{1}, "h"}, []any{data["text"], data["list"], data["name"]}, name)
	}

	to := filepath.Join(t.TempDir(), "said")
	task := h.Module("pairs", map[string]any{"text": awkward, "flag": false})
	task.Args, task.Env, task.Check = map[string]any{"to": to, "flag": true}, map[string]any{"FROM_TASK": "yes"}, executor.On
	r := h.run(task)
	assert.Equal(t, []any{true, "python"}, []any{r.Changed, r.Via})
	said, err := os.ReadFile(to)
	require.NoError(t, err)
	assert.Equal(t, awkward+"|True|True|yes", string(said))

	left, err := os.ReadDir(h.Vars["ansible_remote_tmp"].(string))
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestScriptModuleTakesTheHostsInterpreter(t *testing.T) {
	h := withScripts(t, map[string]string{"odd": "#!/nowhere/oddsh -e\necho \"{\\\"flags\\\": \\\"$-\\\"}\""})
	assert.Contains(t, h.run(h.Module("odd", nil)).Data["module_stderr"], "/nowhere/oddsh")
	h.Vars["ansible_oddsh_interpreter"] = "/bin/sh"
	assert.Contains(t, h.ok(h.Module("odd", nil))["flags"], "e")
}

func TestScriptModuleUnderAsyncAndTimeout(t *testing.T) {
	h := withScripts(t, map[string]string{"json": "#!/bin/sh\n# WANT_JSON\ncat \"$1\"", "slow": "#!/bin/sh\nsleep 60"})
	task := h.Module("json", map[string]any{"text": awkward})
	task.Async = &executor.Async{Limit: time.Minute, Poll: 50 * time.Millisecond}
	r := h.run(task)
	assert.Equal(t, []any{awkward, "python"}, []any{r.Data["text"], r.Via})

	task = h.Module("slow", nil)
	task.Timeout = 300 * time.Millisecond
	assert.Contains(t, h.fails(task), "Timed out")
	assert.Eventually(t, func() bool {
		left, _ := os.ReadDir(h.Vars["ansible_remote_tmp"].(string))
		return len(left) == 0
	}, 10*time.Second, 20*time.Millisecond, "the module's folder is removed")
}

func TestRefusals(t *testing.T) {
	h := withScripts(t, map[string]string{
		"fine": "#!/bin/sh\necho {}", "bare": "echo {}", "win.ps1": "#!powershell",
		"utils.py": "from ansible.module_utils.basic import *",
	})
	for want, task := range map[string]drover.Task{
		"has no interpreter line":                   h.Module("bare", nil),
		"PowerShell":                                h.Module("win", nil),
		"ansible-core was not found on the control": h.Module("utils", nil),
		"ansible-galaxy collection install no.such": h.Module("no.such.module", nil),
		"is not the name of a module":               h.Module("../fine", nil),
		"_ansible_check_mode is reserved":           h.Module("fine", map[string]any{"_ansible_check_mode": false}),
		"cannot hold a NUL":                         h.Module("fine", map[string]any{"a": "\x00"}),
	} {
		assert.Contains(t, h.fails(task), want)
	}
}

func TestBinaryModuleOnBusyBox(t *testing.T) {
	server := testenv.SSHD(t, testenv.Options{BusyBox: true})
	dir := t.TempDir()
	source := pyhost.Write(t, dir, "main.go", `package main; import "os"; func main() { b, _ := os.ReadFile(os.Args[1]); os.Stdout.Write(b) }`)
	build := exec.Command("go", "build", "-o", filepath.Join(dir, "library/echo"), source)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	said, err := build.CombinedOutput()
	require.NoError(t, err, "%s", said)

	h := newHost(t, testenv.Ansible(t))
	h.Dialer, h.Vars = server.Dialer(), nil
	h.Library.Modules = []string{filepath.Join(dir, "library")}
	assert.Equal(t, awkward, h.ok(h.Module("echo", map[string]any{"text": awkward}))["text"])
	assert.Contains(t, h.fails(h.Module("ping", nil)), "no Python was found on the target: install python3 there")
}

func TestScriptModuleHasAPrivateFolderAndTheLoginsUmask(t *testing.T) {
	h := withScripts(t, map[string]string{
		"look": "#!/bin/sh\n" + `printf '{"folder": "%s", "mode": "%.10s", "umask": "%s"}' "${0%/*}" "$(ls -ld "${0%/*}")" "$(umask)"`,
	})
	umask, err := exec.Command("/bin/sh", "-c", `printf %s "$(umask)"`).Output()
	require.NoError(t, err)
	data := h.ok(h.Module("look", nil))
	assert.Equal(t, h.Vars["ansible_remote_tmp"], filepath.Dir(data["folder"].(string)))
	assert.Equal(t, []any{"drwx------", string(umask)}, []any{data["mode"], data["umask"]})

	home := t.TempDir()
	h.Vars["ansible_remote_tmp"] = "~/missing"
	task := h.Module("look", nil)
	task.Env = map[string]any{"HOME": home}
	assert.Equal(t, home, filepath.Dir(h.ok(task)["folder"].(string)), "the next place serves")
}
