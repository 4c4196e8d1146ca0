package authored_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/authored"
)

// becoming returns the source of a loaded task that may become, with keywords that are templates.
func becoming(keywords authored.Keywords) *authored.Task {
	return &authored.Task{Become: &connection.Become{}, Keywords: keywords}
}

func TestKeywordsCompleteOnlyTheLoadedBecome(t *testing.T) {
	source := becoming(authored.Keywords{authored.BecomeUser: {template("{{ who }}")}, authored.BecomeFlags: {"-H -p 'a b'"}})
	flags := []string{"-H", "-p", "a b"}
	for name, tt := range map[string]struct{ field, want *connection.Become }{
		"as loaded":              {source.Become, &connection.Become{User: "app", Flags: flags}},
		"a copy with a password": {&connection.Become{Password: "pw"}, &connection.Become{User: "app", Password: "pw", Flags: flags}},
		"a copy with a user":     {&connection.Become{User: "db"}, &connection.Become{User: "db", Flags: flags}},
		"a plain copy":           {&connection.Become{}, &connection.Become{User: "app", Flags: flags}},
		"removed":                {nil, nil},
	} {
		got, err := source.EvalBecome(scopeOf(t, "who", "app"), tt.field)
		require.NoError(t, err, name)
		assert.Equal(t, tt.want, got, name)
	}
	assert.Zero(t, *source.Become, "every host shares it")
}

func TestATaskThatDoesNotBecomeNeedsNoUser(t *testing.T) {
	source := becoming(authored.Keywords{authored.Become: {template("{{ wanted }}")}, authored.BecomeUser: {undefined}})
	got, err := source.EvalBecome(scopeOf(t, "wanted", false), source.Become)
	require.NoError(t, err)
	assert.Nil(t, got)
}

func TestABrokenBecomeKeywordIsAnError(t *testing.T) {
	for keyword, written := range map[authored.Keyword]any{
		authored.Become: undefined, authored.BecomeUser: undefined, authored.BecomeMethod: undefined, authored.BecomeFlags: "'open",
	} {
		source := becoming(authored.Keywords{keyword: {written}})
		got, err := source.BecomeOn(scopeOf(t), scopeOf(t), source.Become)
		assert.ErrorContains(t, err, string(keyword))
		assert.Nil(t, got, keyword)
	}
}

func TestTheConfigurationFillsWhatKeywordsLeave(t *testing.T) {
	source := becoming(authored.Keywords{authored.BecomeUser: {omit}})
	source.Project = &authored.Project{Defaults: authored.Defaults{As: connection.Become{User: "preset", Password: "asked"}}}
	got, err := source.BecomeOn(scopeOf(t), scopeOf(t), source.Become)
	require.NoError(t, err)
	assert.Equal(t, &connection.Become{User: "preset", Password: "asked"}, got)
}

func TestNullBecomeFlagsLeaveTheConfiguredOnes(t *testing.T) {
	for name, tt := range map[string]struct {
		written any
		want    []string
	}{
		"null":                  {nil, []string{"-g", "adm"}},
		"a template gives null": {template("{{ nothing }}"), []string{"-g", "adm"}},
		"empty":                 {"", nil},
	} {
		source := becoming(authored.Keywords{authored.BecomeFlags: {tt.written, "-g outer"}})
		source.Project = &authored.Project{Defaults: authored.Defaults{BecomeFlags: "-g adm"}}
		got, err := source.EvalBecome(scopeOf(t, "nothing", nil), source.Become)
		require.NoError(t, err, name)
		assert.Equal(t, tt.want, got.Flags, name)
	}
}

func TestAHostsVariablesBeatTheTask(t *testing.T) {
	for name, tt := range map[string]struct {
		vars []any
		want *connection.Become
	}{
		"none":     {nil, &connection.Become{User: "app"}},
		"turn off": {[]any{"ansible_become", "no"}, nil},
		"general": {
			[]any{"ansible_become_user", "db", "ansible_become_password", "pw", "ansible_become_exe", "/opt/sudo", "ansible_become_flags", "-H -n"},
			&connection.Become{User: "db", Password: "pw", Exe: "/opt/sudo", Flags: []string{"-H", "-n"}},
		},
		"of a program's own method": {
			[]any{"ansible_become_method", "pbrun", "ansible_become_user", "db", "ansible_pbrun_user", "own", "ansible_become_pass", "pw"},
			&connection.Become{Method: "pbrun", User: "own", Password: "pw"},
		},
		"of the method": {
			[]any{"ansible_become_method", "ansible.builtin.su", "ansible_become_user", "db", "ansible_su_user", "su", "ansible_sudo_pass", "pw"},
			&connection.Become{Method: "su", User: "su"},
		},
	} {
		field := &connection.Become{User: "app"}
		got, err := authored.Of(nil).BecomeOn(scopeOf(t), scopeOf(t, tt.vars...), field)
		require.NoError(t, err, name)
		assert.Equal(t, tt.want, got, name)
		assert.Equal(t, &connection.Become{User: "app"}, field, name)
	}
}

func TestAVariableThatTurnsBecomeOnTakesTheTasksUser(t *testing.T) {
	source := &authored.Task{As: connection.Become{Method: "su"}, Keywords: authored.Keywords{authored.BecomeUser: {template("{{ who }}")}}}
	task := scopeOf(t, "who", "task's")
	got, err := source.BecomeOn(task, scopeOf(t, "ansible_become", true, "who", "delegate's"), nil)
	require.NoError(t, err)
	assert.Equal(t, &connection.Become{User: "task's", Method: "su"}, got)

	got, err = source.BecomeOn(task, scopeOf(t, "ansible_become_user", "db"), nil)
	require.NoError(t, err)
	assert.Nil(t, got, "a user alone turns nothing on")

	_, err = source.BecomeOn(task, scopeOf(t, "ansible_become", "perhaps"), nil)
	assert.ErrorContains(t, err, "ansible_become")
}
