package invoke_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/dev/pyhost"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/internal/python/invoke"
	"github.com/drover/drover/internal/value"
)

type args = map[string]any

func TestObstacleNamesWhatOnlyTheControllerCanDo(t *testing.T) {
	const localSource = "a src without remote_src"
	form := func(field args) args {
		return args{"body_format": "form-multipart", "body": value.Of(args{"f": field})}
	}
	for _, tt := range []struct {
		name string
		args args
		want string
	}{
		{"cron", nil, ""},
		{"template", nil, "all its work"},
		{"copy", args{"src": "a"}, localSource},
		{"copy", args{"src": "a", "remote_src": "yes"}, ""},
		{"copy", args{"src": "a", "remote_src": "perhaps"}, localSource},
		{"copy", args{"content": "", "remote_src": true}, "content"},
		{"assemble", args{"src": "a"}, ""},
		{"assemble", args{"src": "a", "remote_src": false}, localSource},
		{"unarchive", args{"src": "a"}, localSource},
		{"unarchive", args{"src": "a", "copy": "no"}, ""},
		{"unarchive", args{"remote_src": true, "creates": "b"}, "creates"},
		{"uri", args{"url": "u"}, ""},
		{"uri", args{"src": "a"}, localSource},
		{"uri", form(args{"filename": "a"}), "a form's file"},
		{"uri", form(args{"filename": "a", "content": "b"}), ""},
	} {
		err := invoke.Obstacle(tt.name, tt.args)
		if tt.want == "" {
			assert.NoError(t, err, "%s %v", tt.name, tt.args)
		} else {
			assert.ErrorContains(t, err, "does not handle "+tt.want, "%s %v", tt.name, tt.args)
		}
	}
}

// withEchoingCore returns a host whose ansible-core has these modules, and setup. Each
// answers with its own name and its arguments. facts is Python text for what setup finds.
func withEchoingCore(t *testing.T, facts string, modules ...string) *host {
	testenv.Integration(t)
	h := fakeCore(t, "2.20.3")
	h.Vars["ansible_python_interpreter"] = pyhost.DebianPython
	site := h.Library.AnsibleCore
	pyhost.Write(t, site, "ansible/module_utils/basic.py", "_ANSIBLE_ARGS = None")
	const echo = `import json
from ansible.module_utils import basic
print(json.dumps(dict(ran=%q, args=json.loads(basic._ANSIBLE_ARGS)["ANSIBLE_MODULE_ARGS"], %s)))`
	for _, name := range modules {
		pyhost.Write(t, site, "ansible/modules/"+name+".py", fmt.Sprintf(echo, name, ""))
	}
	pyhost.Write(t, site, "ansible/modules/setup.py", fmt.Sprintf(echo, "setup", "ansible_facts={"+facts+"}"))
	return h
}

func TestABuiltinHandsItsWorkToTheRightModule(t *testing.T) {
	h := withEchoingCore(t, `"ansible_pkg_mgr": "dnf5", "ansible_service_mgr": "systemd"`,
		"apt", "command", "dnf", "dnf5", "gather_facts", "package", "service", "shell", "systemd", "unarchive")
	for _, tt := range []struct {
		name, ran string
		given     args
		gets      args
		lacks     string
	}{
		{"shell", "command", args{"cmd": "a"}, args{"_raw_params": "a", "_uses_shell": true}, "cmd"},
		{"command", "command", args{"cmd": "a"}, args{"_uses_shell": false}, "cmd"},
		{"unarchive", "unarchive", args{"copy": false}, args{"remote_src": true}, "copy"},
		{"package", "dnf5", args{"name": "a", "use": "auto"}, args{"name": "a"}, "use"},
		{"package", "apt", args{"name": "a", "use": "apt"}, args{"name": "a"}, "use"},
		{"dnf", "dnf", args{"name": "a", "use_backend": "yum4"}, args{"name": "a"}, "use_backend"},
		{"service", "systemd", args{"name": "a", "sleep": 1}, args{"name": "a"}, "sleep"},
		{"service", "service", args{"sleep": 1, "use": "runit"}, args{"sleep": 1}, "use"},
	} {
		data := h.ok(h.Module(tt.name, tt.given))
		require.Equal(t, tt.ran, data["ran"], "%s %v", tt.name, tt.given)
		assert.Subset(t, data["args"], tt.gets)
		assert.NotContains(t, data["args"], tt.lacks)
	}
	assert.Equal(t, "setup", h.ok(h.Module("gather_facts", nil))["ran"])
}

func TestAHostCannotChooseJustAnyModule(t *testing.T) {
	h := withEchoingCore(t, `"ansible_pkg_mgr": "command", "ansible_service_mgr": "command"`, "command", "package", "service")
	assert.Contains(t, h.fails(h.Module("package", nil)), `could not detect a package manager (the host says "command")`)
	assert.Equal(t, "service", h.ok(h.Module("service", nil))["ran"])
}
