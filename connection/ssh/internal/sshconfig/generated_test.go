package sshconfig_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/connection/ssh/internal/sshconfig"
	"github.com/drover/drover/internal/dev/testenv"
)

// effective runs "ssh -G" and returns what it prints, by keyword.
func effective(ssh *exec.Cmd) (map[string][]string, error) {
	var stderr strings.Builder
	ssh.Stderr = &stderr
	out, err := ssh.Output()
	if err != nil {
		return nil, fmt.Errorf("%w: %s", err, &stderr)
	}
	got := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		keyword, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		got[keyword] = append(got[keyword], value)
	}
	return got, nil
}

// What generated configurations are made of.
var (
	someHosts    = []string{"web1", "Web2", "db", "db.example.com", "10.0.0.1", "0:0::1"}
	somePatterns = []string{"*", "web*", "Web?", "db", "*.example.com", "!db", "!*.example.com", "10.*", "::1", "inner"}
	someCriteria = []string{
		"final", "!final", "canonical", "host web*,!web2", "host=*.example.com", "!host db", "originalhost db,WEB1", "host inner",
		"user alice", "!user bob,root", "localuser *", "tagged blue", `tagged ""`, "tagged *", "sessiontype exec", "sessiontype shell",
		`command ""`, `command "*/bin/sh*"`, "localnetwork 127.0.0.0/8", "localnetwork 203.0.113.7,2001:db8::/32",
		"version OpenSSH_10.*", "version OpenSSH_9*", "exec true", "!exec true", `exec "[[ %h == *.com ]]"`, `exec "test %p%r = 2200alice"`,
	}
	someOptions = []string{
		"HostName %h.Example.com", "HostName inner", "hostname=10.0.0.9", "Port 2200", "Port = 2201 # why", "User alice", `User "bob"`,
		"User ${DROVER_WHO}-%n", "Tag blue", "ProxyJump gate", "ProxyJump a,ann@b:2022", "ProxyJump ssh://ann@gate:23", "ProxyJump none",
		`ProxyCommand nc "%h" %p # kept`, "ProxyCommand none", "HostKeyAlias Known", "IdentityFile /keys/a", `IdentityFile "/keys/b c"`,
		"IdentitiesOnly yes", "IdentitiesOnly false", "ForwardAgent yes", "ForwardAgent no", "AddressFamily inet6",
		"StrictHostKeyChecking off", "StrictHostKeyChecking accept-new", "ConnectTimeout 1m5", "ConnectTimeout 7",
		"UserKnownHostsFile /k/%C /k/%j-%k", "UserKnownHostsFile ~/%n-%h-%p-%r ${DROVER_WHO}/%u%i%L%%", "RevokedHostKeys /r/%h",
		"Ciphers aes128-ctr,aes256-ctr", "Ciphers ^aes256-ctr", "Ciphers -aes*-ctr", "RequiredRSASize 3072", "SetEnv A=%h B=${DROVER_WHO}",
		"CanonicalizeHostname yes", "LocalForward 8080 localhost:80", "ProxyCommand false", "ProxyCommand == no", "ProxyJump off",
		`"Port" +2202`, "Port ssh", "HostName 192.168.001.010", "HostName 0x0a.258", "HostName 1.2.3.256", "HostName 08.1", "HostName 1.2.3.4.5",
		"ConnectTimeout 2147483647", "FingerprintHash SHA512",
	}
	someArguments = []string{"-l carol", "-p 9", "-4", "-6", "-A", "-a", "-P blue", "-o ForwardAgent=yes", "-oPort=8", "-c aes192-ctr", "-o ProxyCommand=none"}
)

type generator struct {
	*rand.Rand
	t     *testing.T
	dir   string
	files int
	texts strings.Builder // for the report of a failure
}

func (g *generator) some(from []string, least, most int) (picked []string) {
	for range least + g.IntN(most-least+1) {
		picked = append(picked, from[g.IntN(len(from))])
	}
	return picked
}

// file writes a configuration, which includes others down to depth, and returns its name.
func (g *generator) file(depth int) string {
	var lines []string
	for range 2 + g.IntN(14) {
		switch kind := g.IntN(12); {
		case kind < 2:
			lines = append(lines, "Host "+strings.Join(g.some(somePatterns, 1, 3), " "))
		case kind < 4:
			lines = append(lines, "Match "+strings.Join(g.some(someCriteria, 1, 2), " "))
		case kind == 4:
			lines = append(lines, "Match all")
		case kind == 5 && depth > 0:
			lines = append(lines, "Include "+g.some([]string{g.dir + "/", "${DROVER_DIR}/", "${DROVER_DIR}/*"}, 1, 1)[0]+g.file(depth-1))
		default:
			lines = append(lines, g.some(someOptions, 1, 1)...)
		}
	}
	g.files++
	name := fmt.Sprintf("part-%03d", g.files)
	text := strings.Join(lines, "\n") + "\n"
	fmt.Fprintf(&g.texts, "# %s\n%s", name, text)
	require.NoError(g.t, os.WriteFile(filepath.Join(g.dir, name), []byte(text), 0o600))
	return name
}

// described returns the settings that c has, in the words of "ssh -G".
func described(t *testing.T, c *sshconfig.Config) map[string][]string {
	all := map[string][]string{"user": {c.User()}, "hostname": {c.HostName()}, "port": {strconv.Itoa(c.Port())}}
	for _, keyword := range []string{"proxycommand", "proxyjump", "hostkeyalias", "tag", "setenv"} {
		all[keyword] = nil
		if c.Names(keyword) {
			all[keyword] = slices.Clone(c.All(keyword))
		}
	}
	if c.Names("proxyjump") {
		all["proxyjump"][0] = strings.TrimPrefix(c.Get("proxyjump"), "ssh://")
	}
	if c.Has("hostkeyalias") {
		all["hostkeyalias"][0] = c.Word("hostkeyalias")
	}
	for keyword, unset := range map[string]string{
		"identitiesonly": "no", "forwardagent": "no", "addressfamily": "any", "stricthostkeychecking": "ask", "requiredrsasize": "1024",
	} {
		all[keyword] = []string{unset}
		if c.Has(keyword) {
			all[keyword][0] = c.Word(keyword)
		}
	}
	if all["stricthostkeychecking"][0] == "no" {
		all["stricthostkeychecking"][0] = "false"
	}
	if c.Has("identityfile") {
		all["identityfile"] = c.All("identityfile")
	}
	if c.Has("connecttimeout") {
		all["connecttimeout"] = []string{fmt.Sprint(int(c.Duration("connecttimeout", 0).Seconds()))}
	}
	known, err := c.Paths("userknownhostsfile", "~/.ssh/known_hosts", "~/.ssh/known_hosts2")
	require.NoError(t, err)
	all["userknownhostsfile"] = []string{strings.Join(known, " ")}
	revoked, err := c.Paths("revokedhostkeys")
	require.NoError(t, err)
	all["revokedhostkeys"] = []string{cmp.Or(strings.Join(revoked, " "), "none")}
	return all
}

func TestGeneratedConfigurationsAgreeWithOpenSSH(t *testing.T) {
	ssh := testenv.NewestSSH(t)
	me, err := user.Current()
	require.NoError(t, err)
	t.Setenv("HOME", me.HomeDir) // Only its name is used.
	t.Setenv("PATH", filepath.Dir(ssh)+":"+os.Getenv("PATH"))
	t.Setenv("SHELL", "/bin/bash")
	t.Setenv("DROVER_WHO", "dana")
	defaults, err := effective(exec.Command(ssh, "-G", "-F", "none", "h"))
	require.NoError(t, err)
	defaultCiphers := strings.Split(defaults["ciphers"][0], ",")

	for seed := range uint64(400) {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 14)), t: t, dir: t.TempDir()}
		t.Setenv("DROVER_DIR", g.dir)
		file := filepath.Join(g.dir, g.file(2))
		host := g.some(someHosts, 1, 1)[0]
		args := append(strings.Fields(strings.Join(g.some(someArguments, 0, 3), " ")), "-F", file)
		report := fmt.Sprintf("seed %d: ssh %v %s\n%s", seed, args, host, &g.texts)

		want, err := effective(exec.Command(ssh, append(args, "-G", host, sshconfig.Command)...))
		require.NoError(t, err, report)
		c, _, err := load(t, host, args...)
		require.NoError(t, err, report)
		got := described(t, c)
		ciphers, err := c.Algorithms("ciphers", defaultCiphers, nil)
		require.NoError(t, err, report)
		got["ciphers"] = []string{strings.Join(ciphers, ",")}
		for keyword, value := range got {
			require.Equal(t, want[keyword], value, "%s, %s", keyword, report)
		}
	}
}

// TestCanonicalNames runs ssh, and this test's own program, where only a hosts file of the test's answers for names.
func TestCanonicalNames(t *testing.T) {
	if host := os.Getenv("DROVER_CANONICAL_HOST"); host != "" {
		c, _, err := load(t, host, strings.Fields(os.Getenv("DROVER_CANONICAL_ARGS"))...)
		require.NoError(t, err)
		fmt.Printf("hostname %s\nuser %s\n", c.HostName(), c.User())
		return
	}
	ssh := testenv.NewestSSH(t)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(dir+"/nsswitch.conf", []byte("hosts: files\npasswd: files\n"), 0o600))
	require.NoError(t, os.WriteFile(dir+"/hosts", []byte(`127.0.0.2 web.b.test web.b.test.
127.0.0.3 real.c.test alias.a.test alias.a.test. bare
127.0.0.4 x.y.z.a.test x.y.z.a.test.
`), 0o600))
	confined := func(argv ...string) *exec.Cmd {
		const script = `mount --bind hosts /etc/hosts; mount --bind nsswitch.conf /etc/nsswitch.conf; exec "$@"`
		cmd := exec.Command("unshare", append([]string{"--mount", "--net", "sh", "-ec", script, "sh"}, argv...)...)
		cmd.Dir = dir
		return cmd
	}
	file := write(t, "CanonicalizeHostname yes\nCanonicalDomains a.test b.test\nHost *.b.test\nUser b\nMatch final\nUser other\n")
	self, err := os.Executable()
	require.NoError(t, err)
	for _, tt := range []struct{ host, args, want string }{
		{"WEB", "", "b@web.b.test"},
		{"web.b.test.", "-oCanonicalDomains=none", "b@web.b.test"},
		{"web", "-oCanonicalizeHostname=no", "other@web"},
		{"web", "-J gate", "other@web"},
		{"web", "-J gate -oCanonicalizeHostname=always", "b@web.b.test"},
		{"nowhere", "", "other@nowhere"},
		{"nowhere", "-oCanonicalizeFallbackLocal=no", ""},
		{"127.0.0.9", "-oCanonicalizeFallbackLocal=no", "other@127.0.0.9"},
		{"x.y.z", "-oCanonicalizeFallbackLocal=no", "other@x.y.z"},
		{"x.y.z", "-oCanonicalizeMaxDots=2", "other@x.y.z.a.test"},
		{"alias", "", "other@alias.a.test"},
		{"alias", "-oCanonicalizePermittedCNAMEs=*.a.test:*.c.test", "other@real.c.test"},
		{"alias", "-oCanonicalizePermittedCNAMEs=*.a.test:*.d.test", "other@alias.a.test"},
		{"bare", "-oCanonicalizePermittedCNAMEs=*", "other@real.c.test"},
	} {
		args := tt.args + " -F " + file
		ours := confined(self, "-test.run=^TestCanonicalNames$")
		ours.Env = append(os.Environ(), "DROVER_CANONICAL_HOST="+tt.host, "DROVER_CANONICAL_ARGS="+args)
		for _, cmd := range []*exec.Cmd{confined(append(strings.Fields(ssh+" "+args), "-G", tt.host)...), ours} {
			got, err := effective(cmd)
			if tt.want == "" {
				assert.Error(t, err, cmd)
			} else if assert.NoError(t, err, cmd) {
				assert.Equal(t, tt.want, got["user"][0]+"@"+got["hostname"][0], "%s %s: %s", tt.host, tt.args, cmd.Args[7])
			}
		}
	}
}
