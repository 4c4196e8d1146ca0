package accounts

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover/action/builtin/internal/option"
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
		j := userJob{User: c.user, passwd: []string{"u"}, shadow: []string{"u", c.have}}
		j.planPassword()
		got := strings.TrimSpace(j.Input)
		if strings.Contains(j.Script, "usermod") {
			_, got, _ = strings.Cut(strings.ReplaceAll(j.Script, "'", ""), "usermod ")
			got, _, _ = strings.Cut(got, " -- ")
		}
		assert.Equal(t, c.want, got, "%+v", c)
		assert.NotContains(t, j.Script+j.Before+j.After, "$6$")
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
		j := userJob{User: c.user, busyBox: true, said: said, passwd: c.passwd, shadow: []string{"u", "!"}}
		if err := j.plan(); err != nil {
			assert.ErrorContains(t, err, c.want)
		} else {
			assert.Equal(t, c.want, strings.NewReplacer(" || stop ''", "", "'", "", "plain ", "").Replace(j.Script))
		}
	}
}
