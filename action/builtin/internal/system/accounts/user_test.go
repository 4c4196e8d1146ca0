package accounts

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/internal/run/ability"
)

func TestPasswordPlans(t *testing.T) {
	const hash, other = "$6$a$b", "$6$c$d"
	yes, no := new(true), new(false)
	for _, c := range []struct {
		have string
		user User
		want string
	}{
		{hash, User{Password: new(hash)}, ""},
		{"!" + hash, User{Password: new(hash)}, ""},
		{hash, User{Password: new(other)}, "u:" + other},
		{hash, User{Password: new(other), PasswordLock: yes}, "u:!" + other},
		{hash, User{Password: new(other), PasswordLock: yes, UpdatePassword: "on_create"}, "-L"},
		{"!" + hash, User{Password: new("!" + hash), PasswordLock: no}, "-U"},
		{"", User{Password: new("!")}, "-p !"},
		{hash, User{Password: new("!!")}, "-p !!"},
		{hash, User{Password: new("*LK*")}, "-p *LK*"},
		{hash, User{Password: new("*LK*"), PasswordLock: yes}, "-p !*LK*"},
		{hash, User{Password: new("!!" + other)}, "u:!!" + other},
		{hash, User{Password: new("!abcdefghijklm")}, "u:!abcdefghijklm"},
		{hash, User{Password: new("plain"), PasswordLock: yes}, "u:!plain"},
		{"!", User{PasswordLock: no}, ""},
		{"!!", User{PasswordLock: yes}, ""},
	} {
		c.user.Name = "u"
		j := userJob{User: c.user, seen: ability.UserState{Passwd: []string{"u"}, Shadow: []string{"u", c.have}}}
		j.planPassword()
		commands := userCommands{name: "u"}
		commands.add(j.change, c.user.query())
		got := strings.TrimSpace(commands.Input)
		if strings.Contains(commands.Text, "usermod") {
			_, got, _ = strings.Cut(strings.ReplaceAll(commands.Text, "'", ""), "usermod ")
			got, _, _ = strings.Cut(got, " -- ")
		}
		assert.Equal(t, c.want, got, "%+v", c)
		assert.NotContains(t, commands.Text+j.Before+j.After, "$6$")
	}
}

// bare takes from a script all but its commands' words.
var bare = strings.NewReplacer(" || stop ''", "", "'", "", "plain ", "")

func TestUseraddGetsTheGroupAsTheTaskNamesIt(t *testing.T) {
	said := probe.Answers{"group staff": "staff:x:50:", "group 50": "staff:x:50:", "group 60": "50:x:60:"}
	for _, group := range []string{"staff", "50", "60"} {
		user := User{Name: "u", Group: group, CreateHome: new(false)}
		if group == "60" { // Its name is the number of another.
			user.Groups = []string{"50"}
		}
		j := userJob{User: user, seen: (&posix{tools: ability.ShadowTools}).userState(user.query(), said)}
		require.NoError(t, j.plan())
		commands := userCommands{name: "u"}
		commands.add(j.change, user.query())
		assert.Contains(t, bare.Replace(commands.Text), "useradd -g "+group+" ")
	}
}

func TestGroupCommands(t *testing.T) {
	for _, c := range []struct {
		tools  ability.AccountTools
		change ability.GroupChange
		want   string
	}{
		{ability.ShadowTools, ability.GroupChange{Add: true, GID: new(7), NonUnique: true, System: true, GIDMin: new(5)}, "groupadd -g 7 -o -r -K GID_MIN=5 --"},
		{ability.ShadowTools, ability.GroupChange{GID: new(7), NonUnique: true}, "groupmod -g 7 -o --"},
		{ability.ShadowTools, ability.GroupChange{Remove: true, Force: true}, "groupdel -f --"},
		{ability.BusyBoxTools, ability.GroupChange{Add: true, GID: new(7), System: true}, "addgroup -g 7 -S --"},
		{ability.BusyBoxTools, ability.GroupChange{Remove: true}, "delgroup"},
	} {
		assert.Equal(t, c.want, strings.Join((&posix{tools: c.tools}).groupCommand(c.change), " "))
	}
}

// BusyBox 1.35 takes these commands. Debian's build lacks the account applets, so no test runs them.
func TestBusyBoxAccountPlans(t *testing.T) {
	said := probe.Answers{"groups": "main:x:5:u\nold:x:6:u,v\n", "group new": "new:x:7:", "home": ""}
	existing := []string{"u", "x", "5", "5", "", "/home/u", "/bin/sh"}
	for _, c := range []struct {
		passwd []string
		user   User
		want   string
	}{
		{nil, User{Group: "new", System: true, CreateHome: new(false)}, "adduser -D -H -g  -S -G new -- u\n"},
		{existing, User{Groups: []string{"new"}}, "addgroup -- u new\ndelgroup u old\n"},
		{existing, User{State: option.Absent, Remove: true}, "deluser --remove-home u\n"},
		{existing, User{Shell: "/bin/ash"}, "shell (BusyBox's account tools cannot do that)"},
	} {
		c.user.Name = "u"
		j := userJob{User: c.user, seen: (&posix{tools: ability.BusyBoxTools}).userState(c.user.query(), said)}
		j.seen.Passwd = c.passwd
		j.seen.Shadow = []string{"u", "!"}
		if err := j.plan(); err != nil {
			assert.ErrorContains(t, err, c.want)
			continue
		}
		commands := userCommands{name: "u", busyBox: true}
		commands.add(j.change, c.user.query())
		assert.Equal(t, c.want, bare.Replace(commands.Text))
	}
}

func TestAFieldIsStoredWhereChpasswdChecksHashes(t *testing.T) {
	// It answers as the chpasswd of shadow 4.20 does.
	const chpasswd = `plain() {
	IFS= read -r line
	case "$* $line" in
	*nobody*) echo "chpasswd: line 1: user 'nobody' does not exist" >&2; return 1 ;;
	'chpasswd -e u:$6$'* | 'chpasswd -c NONE '*) printf '%s\n' "$* $line" >stored ;;
	*) echo 'chpasswd: (line 1, user u) invalid password hash' >&2; return 1 ;;
	esac
}
stop() { exit 1; }
`
	for _, c := range []struct{ name, field, want string }{
		{"u", "$6$a$b", "chpasswd -e u:$6$a$b"},
		{"u", "$1$a$b", "chpasswd -c NONE u:$1$a$b"},
		{"u", "!!$6$a$b", "chpasswd -c NONE u:!!$6$a$b"},
		{"u", "a\\ `b` $(c)", "chpasswd -c NONE u:a\\ `b` $(c)"},
		{"nobody", "$1$a$b", "chpasswd: line 1: user 'nobody' does not exist"},
	} {
		commands := userCommands{name: c.name}
		commands.setPassword(c.field, true)
		testenv.EachShell(t, func(t *testing.T, shell []string) {
			cmd := exec.Command(shell[0], append(shell[1:], "-c", chpasswd+commands.Text+"cat stored")...)
			cmd.Dir = t.TempDir()
			cmd.Stdin = strings.NewReader(commands.Input)
			out, err := cmd.CombinedOutput()
			assert.Equal(t, c.want+"\n", string(out))
			assert.Equal(t, c.name == "nobody", err != nil)
		})
	}
}

func TestNameOfDigitsIsNotTakenForANumber(t *testing.T) {
	const stubs = `lookup() { _found='ann:x:1001:1::/home/ann:
1001:x:1002:1::/home/1001:
'; }
`
	for name, want := range map[string]string{"1001": "1001:x:1002:1::/home/1001:\n", "1002": ""} {
		out, err := exec.Command("/bin/sh", "-c", getentFunction+stubs+`lookup_name passwd "$1"; printf %s "$_found"`, "sh", name).Output()
		require.NoError(t, err)
		assert.Equal(t, want, string(out))
	}
}
