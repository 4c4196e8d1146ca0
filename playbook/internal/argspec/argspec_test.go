package argspec_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/playbook/internal/argspec"
	"github.com/drover/drover/result"
)

func dictOf(t *testing.T, text string) *value.Dict {
	t.Helper()
	node, err := new(yaml.Loader).Parse("test.yml", []byte(text))
	require.NoError(t, err)
	return node.Value().(*value.Dict)
}

// validate checks the options against variables and provided arguments, all given as YAML.
func validate(t *testing.T, options, vars, provided string) result.Outcome {
	t.Helper()
	s := scope.New(t.Context(), &scope.Task{}, scope.Dict{Dict: dictOf(t, vars)})
	check := argspec.Validate{Spec: dictOf(t, options), Provided: dictOf(t, provided)}
	out, err := check.Run(t.Context(), &action.Request{Vars: action.Vars(s.Handle())})
	require.NoError(t, err)
	return out
}

func TestProblems(t *testing.T) {
	related := func(rule string) string {
		return "d: {type: dict, options: {a: {}, b: {}, c: {default: x}}, " + rule + "}"
	}
	for _, c := range []struct{ options, provided, want string }{
		{"a: {type: int}", "a: '1'", ""},
		{"a: {type: int}", "a: null", ""},
		{"a: {type: int}", "a: x", "argument 'a' is of type str and we were unable to convert to int"},
		{"a: {type: int, default: x}", "{}", "argument 'a' is of type str and we were unable to convert to int"},
		{"a: {type: list, elements: bool}", "a: [yes, 7.5]", "Elements value for option 'a' is of type float and we were unable to convert to bool"},
		{"a: {type: odd}", "a: 1", "the type 'odd' is unknown"},
		{"{b: {required: true}, a: {required: true}}", "{}", "missing required arguments: a, b"},
		{"a: {required: true, aliases: [b]}", "b: 1", ""},
		{"a: {aliases: [b]}", "c: 1", "c. Supported parameters include: a (b)."},
		{"a: {choices: ['yes', 'no']}", "a: yes", ""},
		{"a: {choices: [x]}", "a: z", "value of a must be one of: x, got: z"},
		{"a: {choices: [x], no_log: true}", "a: z", "got: ********"},
		{"d: {type: dict, apply_defaults: true, options: {a: {required: true}}}", "{}", "missing required arguments: a found in d"},
		{related("mutually_exclusive: [[a, b]]"), "d: {a: 1, b: 1}", "parameters are mutually exclusive: a|b found in d"},
		{related("mutually_exclusive: [[a, c]]"), "d: {a: 1}", ""},
		{related("required_together: [[a, c]]"), "d: {}", "parameters are required together: a, c"},
		{related("required_one_of: [[a, b]]"), "d: {}", "one of the following is required: a, b"},
		{related("required_by: {a: [b]}"), "d: {a: 1}", "required by 'a': b"},
		{related("required_if: [[c, x, [a, b]]]"), "d: {a: 1}", "c is x but all of the following are missing: b"},
		{related("required_if: [[c, x, [a, b], true]]"), "d: {a: 1}", ""},
	} {
		out := validate(t, c.options, "{}", c.provided)
		assert.Equal(t, c.want != "", out.Failed, "%s with %s: %s", c.options, c.provided, out.Msg)
		assert.Contains(t, out.Msg, c.want)
	}
}

func TestProvidedArgumentsBeatVariables(t *testing.T) {
	const options = "port: {type: int, required: true}"
	assert.False(t, validate(t, options, "{port: 80, unrelated: 1}", "{}").Failed)
	assert.True(t, validate(t, options, "port: x", "{}").Failed)
	assert.False(t, validate(t, options, "port: x", "port: 80").Failed)
}

func TestArgsDropDescriptionsAtAnyDepth(t *testing.T) {
	const written = "a: {description: x, options: {b: {description: y, type: int}}}"
	options := dictOf(t, written)
	lean := argspec.Args(options, nil, nil)["argument_spec"]
	assert.Equal(t, value.Plain(dictOf(t, "a: {options: {b: {type: int}}}")), value.Plain(lean))
	assert.Equal(t, value.Plain(dictOf(t, written)), value.Plain(options), "the parsed file is shared")
}

func TestProblemsComeInTheSameOrderEachTime(t *testing.T) {
	const options = "d: {type: dict, options: {a: {}, b: {}, c: {}, z: {}}, required_by: {a: [z], b: [z], c: [z]}}"
	for range 50 {
		out := validate(t, options, "{}", "d: {a: 1, b: 1, c: 1}")
		require.Regexp(t, `(?s)by 'a'.*by 'b'.*by 'c'`, out.Msg)
	}
}
