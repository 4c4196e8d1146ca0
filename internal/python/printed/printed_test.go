package printed_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover/internal/python/printed"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

func read(stdout string) result.Outcome { return printed.Result([]byte(stdout), nil, 0) }

func dataOf(out result.Outcome) map[string]any { return value.Plain(out.Data).(map[string]any) }

func TestTheResultIsFoundAmongNoise(t *testing.T) {
	for _, stdout := range []string{
		`{"a": 1}`, "Welcome\r\n  {\r\n\"a\": 1\r\n}\r\n", "{not this\n[1]\n{\"a\": 1}\n", "motd\n{\"a\": 1, \"b\": NaN}\n",
	} {
		out := read(stdout)
		assert.Equal(t, 1, dataOf(out)["a"], stdout)
		assert.Empty(t, out.Warnings, stdout)
	}
	assert.Equal(t, []string{`Module invocation had junk after the JSON data: "bye"`}, read("{}\nbye\n").Warnings)
}

func TestOutputWithNoResultFails(t *testing.T) {
	for _, stdout := range []string{"", "[]", `{"cut": "sho`, `text {"a": 1}`, strings.Repeat("{\n", 100_000)} {
		out := printed.Result([]byte(stdout), []byte("why"), 0)
		assert.True(t, out.Failed)
		assert.Equal(t, map[string]any{"module_stdout": stdout, "module_stderr": "why", "rc": 0}, dataOf(out))
	}
}

func TestWhatFailsAModule(t *testing.T) {
	for stdout, failed := range map[string]bool{
		`{}`: false, `{"rc": 0}`: false, `{"rc": "0"}`: false, `{"rc": null}`: false, `{"rc": 2}`: true,
		`{"rc": 2, "failed": false}`: false, `{"failed": "yes"}`: true, `{"failed": "False"}`: false, `{"failed": ["why"]}`: true,
	} {
		assert.Equal(t, failed, read(stdout).Failed, stdout)
	}
}

func TestAHostGivesFactsButNoOtherEffect(t *testing.T) {
	out := read(`{"ansible_facts": {"a": "{{ 1 }}"}, "add_host": {"name": "b"}, "results": "text",
		"_ansible_no_log": false, "_ansible_notify": ["c"], "invocation": {"password": "d"}}`)
	assert.Equal(t, []result.Effect{result.SetFacts{Facts: map[string]any{"a": "{{ 1 }}"}}}, out.Effects)
	assert.Equal(t, []any{"ansible_facts", "add_host", "ansible_module_results"}, out.Data.(*value.Dict).Keys())
}

func TestMessagesOfOldAndNewModules(t *testing.T) {
	out := read(`{"warnings": ["plain", {"event": {"msg": "wrapped"}}], "exception": {"event": {"msg": "boom"}},
		"deprecations": [{"msg": "old"}, {"event": {"msg": "new"}, "deprecator": {"resolved_name": "a.b"}}, "bare"]}`)
	assert.Equal(t, []string{"plain", "wrapped", "Deprecated: old", "Deprecated: new", "Deprecated: bare"}, out.Warnings)
	data := dataOf(out)
	assert.Subset(t, data, map[string]any{"warnings": []any{"plain", "wrapped"}, "exception": "boom"})
	assert.Subset(t, data["deprecations"].([]any)[1], map[string]any{"msg": "new", "collection_name": "a.b"})
}

func TestDiffs(t *testing.T) {
	out := read(`{"diff": [{"before": "same", "after": "same"}, {"before": {"b": 1, "a": 2}, "after_header": "f"}, {"prepared": "note"}, 7]}`)
	assert.Equal(t, []result.Diff{{Before: "{\n    \"a\": 2,\n    \"b\": 1\n}\n", AfterName: "f"}, {Note: "note"}}, out.Diffs)
}

func TestSecretsAreTakenOutOfTheResult(t *testing.T) {
	out := read(`{"_ansible_new_secrets": ["one", ["two"]], "a": 1}`)
	assert.Equal(t, []string{"one", "two"}, printed.TakeSecrets(&out))
	assert.Equal(t, map[string]any{"a": 1}, dataOf(out))
	assert.Empty(t, printed.TakeSecrets(&result.Outcome{}))
}
