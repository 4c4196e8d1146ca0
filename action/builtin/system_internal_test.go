package builtin

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover/action/builtin/internal/probe"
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
		{"", User{Password: new("!")}, "u:!"},
		{"!", User{PasswordLock: no}, ""},
		{"!!", User{PasswordLock: yes}, ""},
	} {
		c.user.Name = "u"
		j := userJob{User: c.user, passwd: []string{"u"}, shadow: []string{"u", c.have}}
		j.planPassword()
		got := strings.TrimSpace(j.input)
		if strings.Contains(j.script, "usermod") {
			got = strings.Trim(strings.Fields(j.script)[2], "'")
		}
		assert.Equal(t, c.want, got, "%+v", c)
		assert.NotContains(t, j.script+j.before+j.after, "$6$")
	}
}

func TestSystemdProperties(t *testing.T) {
	assert.Equal(t, map[string]string{"ExecStart": "{ argv[]=sh -c a\nActiveState=b ; pid=0 }", "ActiveState": "active", "Description": "a=b"},
		systemdProperties([]string{"ActiveState=active", "ExecStart={ argv[]=sh -c a", "ActiveState=b ; pid=0 }", "Description=a=b"}))
}

func TestOtherManagersPackageFacts(t *testing.T) {
	assert.Equal(t, []PackageFact{{Name: "bash", Version: "5.1", Release: "9.el9", Arch: "x86_64"}, {Name: "key", Version: "1", Release: "2", Epoch: new(3)}},
		rpmPackageFacts(probe.Answers{"rpm": "bash 5.1 9.el9 (none) x86_64\nkey 1 2 3 (none)\n"}))
	assert.Equal(t, []PackageFact{{Name: "font-adobe-100dpi", Version: "1.0.4_p1", Release: "r2"}},
		apkPackageFacts(probe.Answers{"apk": "WARNING: opening an index\nfont-adobe-100dpi-1.0.4_p1-r2\n"}))
}

func TestRedHatsListOfServices(t *testing.T) {
	assert.Equal(t, map[string]ServiceFact{"crond": {"crond", "running", "", "sysv"}, "ntpd": {"ntpd", "stopped", "", "sysv"}},
		serviceFactsOf(probe.Answers{"scripts": "crond (pid  12) is running...\nntpd is stopped\nConfigured devices:\n"}))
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
		{existing, User{State: Absent, Remove: true}, "deluser --remove-home u\n"},
		{existing, User{Shell: "/bin/ash"}, "shell (BusyBox's account tools cannot do that)"},
	} {
		c.user.Name = "u"
		j := userJob{User: c.user, busyBox: true, said: said, passwd: c.passwd, shadow: []string{"u", "!"}}
		if err := j.plan(); err != nil {
			assert.ErrorContains(t, err, c.want)
		} else {
			assert.Equal(t, c.want, strings.NewReplacer(" || stop ''", "", "'", "", "plain ", "").Replace(j.script))
		}
	}
}
