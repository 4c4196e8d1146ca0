package builtin_test

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

// runOn runs one action on a fake host.
func runOn(t *testing.T, host *drovertest.Host, a action.ActionPlugin) *result.TaskResult {
	var rec drovertest.Recorder
	runner := drover.Runner{Callbacks: []result.Handler{&rec}}
	task := drover.Task{Name: "try", Action: a, IgnoreErrors: true}
	_, err := runner.Run(t.Context(), drovertest.Inventory(host), drover.Play{Hosts: "all", Tasks: []drover.Task{task}})
	require.NoError(t, err)
	return rec.Result(host.Name, "try")
}

// The executor binds each action again, so these are bound twice.
func TestEmptyOptionsAreNotAbsentOnes(t *testing.T) {
	type args = map[string]any
	const path, before = "/etc/f", "a\nb\n"
	for name, c := range map[string]struct {
		action action.ActionPlugin
		args   args
		// Of these, the ones that are not zero are checked.
		file, failure string
		data          args
	}{
		"line":         {action: builtin.LineInFile{Path: path}, args: args{"value": ""}, file: "a\nb\n\n"},
		"no line":      {action: builtin.LineInFile{Path: path}, failure: "line is required"},
		"regexp":       {action: builtin.LineInFile{Path: path, Line: "x"}, args: args{"regex": ""}, file: "a\nx\n"},
		"search":       {action: builtin.LineInFile{Path: path, Line: "x"}, args: args{"search_string": ""}, file: "a\nx\n"},
		"both":         {action: builtin.LineInFile{Path: path, Line: "x", Regexp: "a"}, args: args{"search_string": ""}, failure: "exclusive", file: before},
		"marks":        {action: builtin.BlockInFile{Path: path, Block: "x", Marker: "#{mark}"}, args: args{"marker_begin": ""}, file: before + "#\nx\n#END\n"},
		"insertbefore": {action: builtin.BlockInFile{Path: path, Block: "x", Marker: "{mark}"}, args: args{"insertbefore": ""}, file: "a\nBEGIN\nx\nEND\nb\n"},
		"patterns":     {action: builtin.Find{Paths: []string{"/etc"}}, args: args{"pattern": ""}, data: args{"matched": 0}},
		"no patterns":  {action: builtin.Find{Paths: []string{"/etc"}}, args: args{"pattern": []any{}}, data: args{"matched": 1}},
		"age":          {action: builtin.Find{Paths: []string{"/etc"}}, args: args{"age": ""}, failure: "age: it is empty"},
		"key":          {action: builtin.Getent{Database: "passwd"}, args: args{"key": ""}, failure: "could not be found"},
		"msg":          {action: builtin.Debug{}, args: args{"msg": nil}, data: args{"msg": nil}},
		"timeout":      {action: builtin.WaitFor{}, args: args{"timeout": 0}, data: args{"elapsed": 0}},
		"no timeout":   {action: builtin.WaitFor{}, data: args{"elapsed": 300}},
		"seconds":      {action: builtin.Pause{}, args: args{"seconds": 0}, data: args{"delta": 1}},
		"two times":    {action: builtin.Pause{}, args: args{"seconds": 0, "minutes": 1}, failure: "exclusive"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				host := drovertest.NewHost(t, "web")
				host.WriteFile(path, before, 0o644)
				bound, err := action.Bind(c.action, action.Vars{}, c.args)
				require.NoError(t, err)
				require.IsType(t, c.action, bound)

				res := runOn(t, host, bound)
				require.Equal(t, c.failure != "", res.Status == result.Failed, res.Msg)
				assert.Contains(t, res.Msg, c.failure)
				assert.Subset(t, res.Data, c.data)
				if c.file != "" {
					content, _ := host.ReadFile(path)
					assert.Equal(t, c.file, content)
				}
			})
		})
	}
}

func TestBoundActionEqualsTheOneWrittenInGo(t *testing.T) {
	bound, err := action.Bind(builtin.Getent{}, action.Vars{}, map[string]any{"database": "passwd", "key": "root"})
	require.NoError(t, err)
	assert.True(t, bound == builtin.Getent{Database: "passwd", Key: "root"})
}

func TestEmptyTextIsNotAChoice(t *testing.T) {
	for name, a := range builtin.Actions() {
		for _, f := range decode.FieldsOf(a) {
			if f.Choices == nil {
				continue
			}
			args := map[string]any{f.Name: ""}
			for _, other := range decode.FieldsOf(a) {
				if other.Required {
					args[other.Name] = "x"
				}
			}
			_, err := action.Bind(a, action.Vars{}, args)
			assert.ErrorContains(t, err, "value of "+f.Name+" must be one of", name)

			args[f.Name] = nil
			_, err = action.Bind(a, action.Vars{}, args)
			assert.NoError(t, err, name)
		}
	}
}

func TestPackageHandsAnEmptyStateToItsManager(t *testing.T) {
	bound, err := action.Bind(builtin.Package{Name: []string{"nginx"}, Use: "apt"}, action.Vars{}, map[string]any{"state": ""})
	require.NoError(t, err)
	res := runOn(t, drovertest.NewHost(t, "web"), bound)
	assert.Equal(t, result.Failed, res.Status)
	assert.Contains(t, res.Msg, "value of state must be one of")
}
