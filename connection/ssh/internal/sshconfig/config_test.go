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
		out, err := exec.Command("ssh", append(strings.Fields(tt.args), "-G", "-F", file, tt.host)...).Output()
		require.NoError(t, err)
		got := map[string][]string{}
		for line := range strings.Lines(string(out)) {
			keyword, value, _ := strings.Cut(strings.TrimSpace(line), " ")
			got[keyword] = append(got[keyword], value)
		}
		assert.Equal(t, tt.want, summary(got["user"][0], got["hostname"][0], got["port"][0], func(k string) []string { return got[k] }))
	}
}

func TestWhatCannotBeEvaluatedWarnsOnlyItsHosts(t *testing.T) {
	file := write(t, "Match host a version OpenSSH_10*\nPort 1\nHost a\nNovelty yes\nHost c\nPKCS11Provider /lib.so\n")
	c, warnings, err := load(t, "a", "-F", file)
	require.NoError(t, err)
	assert.Equal(t, 22, c.Port())
	assert.Equal(t, []string{
		file + ` line 1: skipped a Match block for a: the criterion "version" is not supported`,
		file + ` line 4: skipped the unknown ssh option "Novelty"`,
	}, warnings)
	_, warnings, err = load(t, "b", "-F", file)
	assert.NoError(t, err)
	assert.Empty(t, warnings)
	_, _, err = load(t, "c", "-F", file)
	assert.EqualError(t, err, file+" line 6: ssh option PKCS11Provider is not supported")
}

func TestBadInput(t *testing.T) {
	for args, want := range map[string]string{
		"-o Nonsense=1":                          `unknown ssh option "Nonsense"`,
		"-o Port=high":                           `ssh option Port cannot be "high"`,
		"-p 70000":                               `ssh option Port cannot be "70000"`,
		"-o StrictHostKeyChecking=perhaps":       "StrictHostKeyChecking cannot be",
		"-o User":                                "User has no value",
		`-o User="a`:                             "a quote is not closed",
		"-L 1:localhost:2":                       "LocalForward is not supported",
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
	c, _, err := load(t, "h", "-l", "u", "-i", "~/%r@%h:%p%%", "-i", "${HOME}/k", "-o", "ConnectTimeout 1m30", "-c", "^b,unknown", "-m", "-a*")
	require.NoError(t, err)
	paths, err := c.Paths("identityfile")
	require.NoError(t, err)
	assert.Equal(t, []string{filepath.Join(home, "u@h:22%"), home + "/k"}, paths)
	assert.Equal(t, 90*time.Second, c.Duration("connecttimeout", 0))
	for keyword, want := range map[string][]string{"ciphers": {"b", "a1", "c"}, "macs": {"c"}, "kexalgorithms": {"a1", "c"}} {
		got, err := c.Algorithms(keyword, []string{"a1", "c"}, []string{"a1", "b", "c"})
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestNamesStayOutOfCommands(t *testing.T) {
	for _, host := range []string{"a;b", "$(b)", "-oX", "a b"} {
		_, err := (&sshconfig.Config{Alias: host}).Command("nc %h")
		assert.ErrorContains(t, err, "not safe")
	}
}
