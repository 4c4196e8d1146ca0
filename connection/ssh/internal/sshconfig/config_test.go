package sshconfig_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/connection/ssh/internal/sshconfig"
	"github.com/drover/drover/internal/dev/testenv"
)

// sample is model-written; TestAgreesWithOpenSSH checks the answers below against "ssh -G".
const sample = `# comment
Host web*	db !webold
	HostName %h.Example.com
	IdentityFile "/keys/with space" # trailing
	Include DIR/parts/*.conf
Host=db
	Port=2200
	User ignored-if-late
Match originalhost a,b user alice
	Port 2201
	ProxyJump gate:2022
Match host *.example.com !originalhost db
	ProxyCommand nc "%h" %p
	ProxyJump never
Match originalhost run exec "test %p = 22"
	User executed
Match originalhost norun exec false
	User never
Match !localuser nobody-at-all originalhost mine
	Port 2203
Match final host db.example.com
	HostKeyAlias late
Match all
	User fallback
	IdentityFile /keys/last
`

var samples = []struct{ host, args, want string }{
	{"web1", "", `web@web1.example.com:22 [/keys/with space /keys/last] [nc "%h" %p]`},
	{"webold", "", "fallback@webold:22 [/keys/last] []"},
	{"db", "", "ignored-if-late@db.example.com:2200 [/keys/with space /keys/last] [late]"},
	{"b", "-l alice", "alice@b:2201 [/keys/last] [gate:2022]"},
	{"b", "-lbob -4p 9", "bob@b:9 [/keys/last] []"},
	{"web1", "-J hop -oPort=7 -o IdentityFile=/k", "web@web1.example.com:7 [/k /keys/with space /keys/last] [hop]"},
	{"run", "", "executed@run:22 [/keys/last] []"},
	{"norun", "", "fallback@norun:22 [/keys/last] []"},
	{"mine", "", "fallback@mine:2203 [/keys/last] []"},
}

func write(t *testing.T, text string) string {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(dir+"/parts", 0o700))
	require.NoError(t, os.WriteFile(dir+"/parts/a.conf", []byte("Host web?\nUser web\n"), 0o600))
	require.NoError(t, os.WriteFile(dir+"/config", []byte(strings.ReplaceAll(text, "DIR", dir)), 0o600))
	return dir + "/config"
}

func load(t *testing.T, host string, args ...string) (c *sshconfig.Config, warnings []string, err error) {
	c = &sshconfig.Config{Alias: host, File: "none", Warn: func(w string) { warnings = append(warnings, w) }}
	if err = c.Args(args); err == nil {
		err = c.Load(t.Context())
	}
	return c, warnings, err
}

func summary(user, host, port string, all func(string) []string) string {
	rest := append(append(all("proxycommand"), all("proxyjump")...), all("hostkeyalias")...)
	return fmt.Sprintf("%s@%s:%s %v %v", user, host, port, all("identityfile"), rest)
}

func TestSamples(t *testing.T) {
	file := write(t, sample)
	for _, tt := range samples {
		c, warnings, err := load(t, tt.host, append(strings.Fields(tt.args), "-F", file)...)
		require.NoError(t, err)
		assert.Empty(t, warnings)
		assert.Equal(t, tt.want, summary(c.User(), c.HostName(), fmt.Sprint(c.Port()), c.All))
	}
}

func TestAgreesWithOpenSSH(t *testing.T) {
	testenv.Integration(t)
	file := write(t, sample)
	for _, tt := range samples {
		got, err := effective(exec.Command("ssh", append(strings.Fields(tt.args), "-G", "-F", file, tt.host)...))
		require.NoError(t, err)
		assert.Equal(t, tt.want, summary(got["user"][0], got["hostname"][0], got["port"][0], func(k string) []string { return got[k] }))
	}
}

func TestWhatCannotBeEvaluatedStopsOnlyItsHosts(t *testing.T) {
	for line, want := range map[string]string{
		"Match host a moonphase full":      "line 1: Match moonphase: there is no such criterion",
		`Match host a exec "kill -9 $$"`:   "line 1: Match exec: signal: killed",
		`Match host a exec "echo %z"`:      "there is no token %z",
		"Match host a localnetwork office": `"office" is not a network`,
		"Host a\nRefuseConnection moved":   "line 2: RefuseConnection: moved",
		"Host a\nRemoteCommand tmux":       "line 2: ssh option RemoteCommand is not supported",
	} {
		file := write(t, line+"\nProxyJump gate\n")
		_, _, err := load(t, "a", "-F", file)
		assert.ErrorContains(t, err, want)
		_, warnings, err := load(t, "b", "-F", file)
		assert.NoError(t, err, line)
		assert.Empty(t, warnings)
	}
}

func TestWhatCannotChangeALoginDoesNotStopIt(t *testing.T) {
	file := write(t, `Match final
Host *
LocalForward 5432 db:5432
DynamicForward 1080
RemoteForward 52698 localhost:52698
Tunnel yes
PermitLocalCommand yes
LocalCommand echo hello
PKCS11Provider /lib.so
Novelty yes
Include ${DROVER_UNSET}/more
`)
	c, warnings, err := load(t, "a", "-F", file, "-gn", "-E", "/no/log", "-I", "/lib.so")
	require.NoError(t, err)
	assert.Equal(t, []string{
		file + ` line 10: skipped the unknown ssh option "Novelty"`,
		file + ` line 11: skipped an Include, as ssh does: cannot expand ${DROVER_UNSET}`,
		file + ` line 5: RemoteForward is not opened; a task that needs it can have it by the flag -R`,
		file + ` line 8: LocalCommand is not run`,
	}, warnings)
	forwards, err := c.Forwards()
	assert.NoError(t, err)
	assert.Empty(t, forwards)
}

func TestMatchExecAndIncludeUseTheEnvironment(t *testing.T) {
	file := write(t, "Match exec \"[[ %h == web* ]]\"\nProxyJump gate\nHost *\nInclude ${DROVER_PARTS}/*.conf\n")
	t.Setenv("DROVER_PARTS", filepath.Dir(file)+"/parts")
	t.Setenv("SHELL", "/bin/bash")
	c, _, err := load(t, "web1", "-F", file)
	require.NoError(t, err)
	assert.Equal(t, []string{"gate", "web"}, []string{c.Get("proxyjump"), c.User()})

	t.Setenv("SHELL", "/no/shell")
	_, _, err = load(t, "web1", "-F", file)
	assert.ErrorContains(t, err, "/no/shell")
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	c, warnings, err := load(t, "a", "-F", write(t, "\ufeffHost b\r\n  Port 1\r\nHost a\r\n  Port 2"))
	require.NoError(t, err)
	assert.Empty(t, warnings)
	assert.Equal(t, 2, c.Port())
}

func TestForwards(t *testing.T) {
	for args, want := range map[string]string{
		"-L 1:db:2":                          "[{false {tcp localhost:1} {tcp db:2}}]",
		"-g -L 1:db:2 -R 3:[::1]:4":          "[{false {tcp :1} {tcp db:2}} {true {tcp localhost:3} {tcp [::1]:4}}]",
		"-L [::1]:1:/run/%h -R *:3:h:4":      "[{false {tcp [::1]:1} {unix /run/h}} {true {tcp :3} {tcp h:4}}]",
		"-R /far:/near -L :1:h:2":            "[{true {unix /far} {unix /near}} {false {tcp :1} {tcp h:2}}]",
		"-D 1080 -o ClearAllForwardings=yes": "[]",
		"-D 1080":                            "DynamicForward 1080 is not supported",
		"-R 1080":                            "RemoteForward 1080 is not supported",
	} {
		c, _, err := load(t, "h", strings.Fields(args)...)
		require.NoError(t, err)
		forwards, err := c.Forwards()
		assert.Contains(t, fmt.Sprint(forwards, err), want, args)
	}
}

func TestBadInput(t *testing.T) {
	for args, want := range map[string]string{
		"-o Nonsense=1":                          `unknown ssh option "Nonsense"`,
		"-o Port=high":                           `ssh option Port cannot be "high"`,
		"-p 70000":                               `ssh option Port cannot be "70000"`,
		"-o StrictHostKeyChecking=perhaps":       "StrictHostKeyChecking cannot be",
		"-o User":                                "User has no value",
		`-o User="a`:                             "a quote is not closed",
		"-o Tunnel=yes":                          "Tunnel is not supported",
		"-W a:1":                                 "ssh flag -W is not supported",
		"-i":                                     "ssh flag -i needs a value",
		"host":                                   `"host" is not a flag`,
		"-F /no/such/file":                       "no such file",
		"-F " + write(t, "Include DIR/config\n"): "nested too deeply",
	} {
		_, _, err := load(t, "h", strings.Fields(args)...)
		assert.ErrorContains(t, err, want, args)
	}
	_, _, err := load(t, "h", strings.Fields("-C -tt -o ControlMaster=auto -o ControlPersist=60s -L 1:a:2 -o ClearAllForwardings=yes")...)
	assert.NoError(t, err)
}

func TestValues(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	c, _, err := load(t, "h", "-l", "u", "-i", "~/%r@%h:%p%%", "-i", "${HOME}/k", "-o", "ConnectTimeout 1m30", "-c", "^b,unknown", "-m", "-a*",
		"-o", "HostKeyAlgorithms +b,a1")
	require.NoError(t, err)
	paths, err := c.Paths("identityfile")
	require.NoError(t, err)
	assert.Equal(t, []string{filepath.Join(home, "u@h:22%"), home + "/k"}, paths)
	assert.Equal(t, 90*time.Second, c.Duration("connecttimeout", 0))
	for keyword, want := range map[string][]string{"ciphers": {"b", "a1", "c"}, "macs": {"c"}, "kexalgorithms": {"a1", "c"}, "hostkeyalgorithms": {"a1", "c", "b"}} {
		got, err := c.Algorithms(keyword, []string{"a1", "c"}, []string{"b"})
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestNamesStayOutOfCommands(t *testing.T) {
	for _, host := range []string{"a;b", "$(b)", "-oX", "a b"} {
		_, err := (&sshconfig.Config{Alias: host}).ShellText("nc %h")
		assert.ErrorContains(t, err, "not safe")
	}
	c, _, err := load(t, "h", "-l", "Ann Lee")
	require.NoError(t, err)
	_, err = c.ShellText("nc %r@%h")
	assert.ErrorContains(t, err, "not safe")
	text, err := c.ShellText("nc %h ${PORT}")
	assert.NoError(t, err, "the command does not hold the user")
	assert.Equal(t, "nc h ${PORT}", text)
}

func TestOnlyNoneTurnsAProxyOff(t *testing.T) {
	for option, direct := range map[string]bool{"ProxyCommand=false": false, "ProxyJump=no": false, "ProxyCommand=None": true} {
		c, _, err := load(t, "h", "-o", option)
		require.NoError(t, err)
		assert.Equal(t, direct, c.Direct(), option)
	}
}

func TestRareSpellings(t *testing.T) {
	c, _, err := load(t, "192.168.001.010", "-o", `"Port" +23`, "-o", "ConnectTimeout=1.5", "-J", "gate:ssh",
		"-o", "SendEnv LANG LC_* TZ", "-o", "SendEnv -L* LC_ALL")
	require.NoError(t, err)
	assert.Equal(t, "192.168.1.8", c.HostName())
	assert.Equal(t, 23, c.Port())
	assert.Equal(t, 1500*time.Millisecond, c.Duration("connecttimeout", 0))
	assert.Equal(t, []string{"TZ", "LC_ALL"}, c.All("sendenv"))
	hop, _, err := c.Jump()
	require.NoError(t, err)
	assert.Equal(t, sshconfig.Hop{Host: "gate", Port: 22}, hop)
}

func TestAFileThatAnyoneMayWriteIsRefused(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	own := home + "/.ssh/config"
	require.NoError(t, os.Mkdir(home+"/.ssh", 0o700))
	require.NoError(t, os.WriteFile(own, []byte("Port 9\n"), 0o600))
	require.NoError(t, os.Chmod(own, 0o666))
	for _, file := range []string{"", write(t, "Include config\n")} {
		c := &sshconfig.Config{Alias: "h", File: file}
		assert.ErrorContains(t, c.Load(t.Context()), "bad permissions on "+own)
	}
	_, _, err := load(t, "h", "-F", own)
	assert.NoError(t, err, "ssh takes a file that is asked for by name")
}

func TestErrorsShowNoCommand(t *testing.T) {
	_, _, unclosed := load(t, "h", "-o", `SetEnv TOKEN="hunter2`)
	_, unsafe := (&sshconfig.Config{Alias: "a;b"}).ShellText("sshpass -p hunter2 ssh -W %h:%p gate")
	for _, err := range []error{unclosed, unsafe} {
		require.Error(t, err)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestAMisspeltOptionIsNotTakenForAVendors(t *testing.T) {
	file := filepath.Join(t.TempDir(), "config")
	require.NoError(t, os.WriteFile(file, []byte("Host a\n  ProxyComand nc %h %p\nHost b\n  UseKeychain yes\n"), 0o600))
	_, _, err := load(t, "a", "-F", file)
	require.ErrorContains(t, err, `line 2: unknown ssh option "ProxyComand"; did you mean proxycommand?`)
	_, _, err = load(t, "b", "-F", file)
	assert.NoError(t, err)
}
