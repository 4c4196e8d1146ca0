package loose

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/internal/value/decode"
)

func TestTablesNameOptionsByTheirMainNames(t *testing.T) {
	for _, table := range []map[string]string{falseUnlessTrue, neverNull} {
		for name, options := range table {
			for option := range strings.FieldsSeq(options) {
				field, _ := decode.FieldFor(builtin.Actions()[name], option)
				assert.Equal(t, option, field.Name, name)
			}
		}
	}
}

// ownFetch is a program's action that has a builtin's name and options.
type ownFetch struct{ builtin.Fetch }

func TestRead(t *testing.T) {
	type args = map[string]any
	for _, c := range []struct {
		plugin      action.ActionPlugin
		given, want args
		warnings    []string
	}{
		{builtin.Raw{}, args{"_raw_params": "x", "creates": "/a"}, args{"_raw_params": "x"}, []string{"raw has no option 'creates', and passes it over"}},
		{builtin.Fetch{}, args{"flat": "perhaps"}, args{"flat": false}, []string{"the option 'flat' of fetch is not a boolean, and counts as false"}},
		{builtin.Fetch{}, args{"flat": "yes", "_raw_params": "x"}, args{"flat": "yes", "_raw_params": "x"}, nil},
		{builtin.File{}, args{"path": "a", "dest": "b"}, args{"dest": "b"}, []string{"Both option path and its alias dest are set."}},
		{builtin.File{}, args{"path": "a", "dest": nil, "mode": nil}, args{"path": "a", "mode": nil}, nil},
		{builtin.Apt{}, args{"name": "a", "pkg": "b"}, args{"name": "a"}, []string{"Both option package and its alias name are set."}},
		{builtin.Template{}, args{"state": "absent"}, args{"state": "absent"}, nil},
		{ownFetch{}, args{"flat": "perhaps", "mode": 1}, args{"flat": "perhaps", "mode": 1}, nil},
	} {
		var warnings []string
		_, err := Read(c.plugin, c.given, func(msg string) { warnings = append(warnings, msg) })
		require.NoError(t, err)
		assert.Equal(t, c.want, c.given)
		assert.Equal(t, c.warnings, warnings)
	}
}
