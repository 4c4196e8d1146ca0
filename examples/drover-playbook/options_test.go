package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/dev/testenv"
)

// recorder stands in for sudo and for the tools of containers. It runs the command as
// it is, with $SEEN set to its own name and arguments, however those were spelled.
const recorder = `#!/bin/sh
SEEN=${0##*/}
while [ "$1" != /bin/sh ]; do
	case ${0##*/}:$1 in
	docker:version) echo "'24.0.1'"; exit ;;
	docker:inspect) exit ;;
	*:exec | *:run | *:-i | *:-- | *:--mode=* | *:-S | sudo:-n | doas:-n | gate:-n) ;;
	*:--*=*) SEEN="$SEEN ${1#--}" ;;
	*:--privileged) SEEN="$SEEN privileged" ;;
	*:--*) SEEN="$SEEN ${1#--}=$2"; shift ;;
	*:-u) SEEN="$SEEN user=$2"; shift ;;
	*:-w) SEEN="$SEEN workdir=$2"; shift ;;
	*:-e) SEEN="$SEEN env=$2"; shift ;;
	*:-n) SEEN="$SEEN namespace=$2"; shift ;;
	*:-c) SEEN="$SEEN container=$2"; shift ;;
	*) SEEN="$SEEN $1" ;;
	esac
	shift
done
[ "$PWD" != /usr ] || SEEN="$SEEN in=/usr"
export SEEN
exec "$@"
`

// optionCases pair each task's keywords with what the recorder is given for it, in any order.
var optionCases = map[string]struct {
	config, env, args string
	tasks             [][2]string
}{
	"a method's section beats the general one": {
		config: "[privilege_escalation]\nbecome_user=general\nbecome_flags=-G\n[sudo_become_plugin]\nuser=own\nflags=-O\nchdir=/usr\n",
		args:   "-c local -b",
		tasks: [][2]string{
			{"", "sudo -O user=own in=/usr"},
			{"become_method: doas", "doas -G user=general"},
			{"vars: {ansible_become_method: doas}", "doas -G user=general"},
			{"become_user: keyword, become_exe: gate, become_flags: -K", "gate -K user=keyword in=/usr"},
			{"become_user: null", "sudo -O user=own in=/usr"},
			{`become_user: "{{ omit }}", become_flags: "{{ none }}"`, "sudo -O user=own in=/usr"},
			{"become_user: keyword, vars: {ansible_become_user: weaker, ansible_sudo_user: variable, ansible_sudo_chdir: /}", "sudo -O user=variable"},
		},
	},
	"the environment beats the file": {
		config: "[sudo_become_plugin]\nuser=own\nexecutable=gate\n",
		env:    "ANSIBLE_BECOME_USER=general ANSIBLE_DOAS_USER=special",
		args:   "-c local -b",
		tasks:  [][2]string{{"", "gate -H user=general"}, {"become_method: doas", "doas user=special"}},
	},
	"a flag beats the environment": {
		config: "[privilege_escalation]\nbecome_user=flag\n",
		env:    "ANSIBLE_SUDO_USER=own",
		args:   "-c local -b --become-user flag",
		tasks:  [][2]string{{"", "sudo -H user=flag"}, {"become_user: keyword", "sudo -H user=keyword"}},
	},
	"the same user": {
		config: "[privilege_escalation]\nbecome_allow_same_user=yes\n",
		args:   "-c local -b",
		tasks:  [][2]string{{"become_user: " + currentUser(), "sudo -H user=" + currentUser()}},
	},
	"containers by the file": {
		config: "[defaults]\nremote_user=file\npodman_extra_args=--root /r\n[docker_connection]\nworking_dir=/w\nprivileged=yes\nextra_cli_args=--host h\n",
		env:    "ANSIBLE_PODMAN_HOST=unused",
		tasks: [][2]string{
			{"connection: docker", "docker host=h user=file workdir=/w privileged box"},
			{"connection: podman", "podman root=/r user=file box"},
			{"connection: podman, vars: {ansible_user: '', ansible_ssh_host: other}", "podman root=/r other"},
		},
	},
	"containers by flag, keyword and variable": {
		env:  "ANSIBLE_REMOTE_USER=environment",
		args: "-u flag",
		tasks: [][2]string{
			{"connection: docker", "docker user=flag box"},
			{"connection: podman, remote_user: keyword", "podman user=keyword box"},
			{"connection: docker, remote_user: keyword, vars: {ansible_docker_user: own, ansible_docker_extra_env: {A: b}}", "docker user=own env=A=b box"},
			{"connection: podman, vars: {ansible_podman_working_directory: /w, ansible_podman_extra_env: {A: b}}", "podman user=flag workdir=/w env=A=b box"},
		},
	},
	"containers without a user": {
		env: "ANSIBLE_BUILDAH_WORKING_DIRECTORY=/w",
		tasks: [][2]string{
			{"connection: buildah", "buildah workingdir=/w box"},
			{"connection: lxd", "lxc local:box"},
			{"connection: lxd, vars: {ansible_lxd_project: p, ansible_lxd_remote: r}", "lxc project=p r:box"},
			{"connection: community.general.incus", "incus project=default local:box"},
		},
	},
	"kubectl": {
		env:  "K8S_AUTH_CONTEXT=c K8S_AUTH_NAMESPACE=n K8S_AUTH_KUBECONFIG=/k K8S_AUTH_POD=p K8S_AUTH_VERIFY_SSL=no",
		args: "-c kubectl",
		tasks: [][2]string{
			{"vars: {ansible_host: unused}", "kubectl context=c namespace=n kubeconfig=/k insecure-skip-tls-verify=true p"},
			{
				"vars: {ansible_kubectl_namespace: '', ansible_kubectl_pod: '', ansible_kubectl_container: side, ansible_kubectl_validate_certs: true}",
				"kubectl context=c kubeconfig=/k insecure-skip-tls-verify=false container=side box",
			},
		},
	},
}

func currentUser() string {
	u, err := user.Current()
	if err != nil {
		panic(err)
	}
	return u.Username
}

// checkOptionCases runs the cases with this command, or else with program.
func checkOptionCases(t *testing.T, program string) {
	bin := t.TempDir()
	for _, name := range strings.Fields("sudo doas gate docker podman buildah kubectl lxc incus") {
		require.NoError(t, os.WriteFile(filepath.Join(bin, name), []byte(recorder), 0o755))
	}
	for name, tt := range optionCases {
		t.Run(name, func(t *testing.T) {
			log := filepath.Join(t.TempDir(), "log")
			playbook := "- hosts: all\n  gather_facts: false\n  tasks:\n"
			for _, task := range tt.tasks {
				playbook += fmt.Sprintf("    - {raw: \"/bin/sh -c 'echo $SEEN >>%s'\", %s}\n", log, task[0])
			}
			cmd := prepare(t, playbook, strings.Fields("-i box, "+tt.args)...)
			if program != "" {
				cmd.Path = program
			}
			cmd.Env = slices.Concat(cmd.Env, strings.Fields(tt.env), []string{"PATH=" + bin + ":/usr/bin:/bin", "LC_ALL=C.UTF-8"})
			configure(t, cmd, tt.config)
			out, err := cmd.CombinedOutput()
			require.NoError(t, err, "%s", out)

			logged, err := os.ReadFile(log)
			require.NoError(t, err)
			lines := slices.Collect(strings.Lines(string(logged)))
			require.Len(t, lines, len(tt.tasks))
			for i, task := range tt.tasks {
				assert.ElementsMatch(t, strings.Fields(task[1]), strings.Fields(lines[i]), task[0])
			}
		})
	}
}

func configure(t *testing.T, cmd *exec.Cmd, text string) {
	require.NoError(t, os.WriteFile(filepath.Join(cmd.Dir, "ansible.cfg"), []byte(text), 0o644))
}

func TestOptionsOfPlugins(t *testing.T) { checkOptionCases(t, "") }

func TestAnsibleAgreesOnOptionsOfPlugins(t *testing.T) {
	checkOptionCases(t, filepath.Join(testenv.Ansible(t), "bin", "ansible-playbook"))
}

// askingSudo stands in for a sudo that wants the password "pass word".
const askingSudo = `#!/bin/sh
while [ "$1" != /bin/sh ]; do
	[ "$1" != -p ] || { printf %s "$2" >&2; IFS= read -r given; }
	shift
done
[ "$given" = "pass word" ] && exec "$@"
`

func TestConfiguredWaysToThePassword(t *testing.T) {
	for config, succeeds := range map[string]bool{
		"":                                      false,
		"[defaults]\nbecome_password_file=file": true,
		"[defaults]\nbecome_password_file=script":     true,
		"[privilege_escalation]\nbecome_ask_pass=yes": true,
		"[sudo_become_plugin]\npassword=pass word":    true,
	} {
		playbook := "- {hosts: all, gather_facts: false, tasks: [{raw: echo pass word, become: true, become_exe: ./sudo}]}"
		cmd := prepare(t, playbook, "-v", "-i", "box,", "-c", "local", "--become-user", "app")
		for name, text := range map[string]string{"sudo": askingSudo, "script": "#!/bin/sh\necho pass word\n"} {
			require.NoError(t, os.WriteFile(filepath.Join(cmd.Dir, name), []byte(text), 0o755))
		}
		require.NoError(t, os.WriteFile(filepath.Join(cmd.Dir, "file"), []byte(" pass word \r\n"), 0o600))
		configure(t, cmd, config)
		cmd.Stdin = strings.NewReader("pass word\n")
		out, err := cmd.CombinedOutput()
		assert.Equal(t, succeeds, err == nil, "%s: %s", config, out)
		assert.NotContains(t, string(out), "pass word", config)
	}
}

func TestJobsGoInTheConfiguredFolder(t *testing.T) {
	cmd := prepare(t, "- {hosts: all, gather_facts: false, tasks: [{command: 'true', async: 20, poll: 1}]}", "-i", "box,", "-c", "local")
	configure(t, cmd, "[defaults]\nasync_dir = ~/jobs\n")
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	assert.DirExists(t, filepath.Join(cmd.Dir, "jobs"))
}

func TestModulesAreToldWhereToLogAndWrite(t *testing.T) {
	cmd := prepare(t, "- {hosts: all, gather_facts: false, tasks: [keep: ]}", "-i", "box,", "-c", "local", "-M", ".")
	module := "#!/bin/sh\n# WANT_JSON\ncp \"$1\" \"$HOME/given\" && echo '{}'\n"
	require.NoError(t, os.WriteFile(filepath.Join(cmd.Dir, "keep"), []byte(module), 0o755))
	configure(t, cmd, "[defaults]\nno_target_syslog = yes\nsyslog_facility = LOG_LOCAL3\nremote_tmp = ~/elsewhere\n")
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)

	data, err := os.ReadFile(filepath.Join(cmd.Dir, "given"))
	require.NoError(t, err)
	var given map[string]any
	require.NoError(t, json.Unmarshal(data, &given))
	assert.Subset(t, given, map[string]any{"_ansible_no_log": true, "_ansible_syslog_facility": "LOG_LOCAL3", "_ansible_remote_tmp": "~/elsewhere"})
}
