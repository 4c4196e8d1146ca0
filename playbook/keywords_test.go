package playbook_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
)

func TestDelegateThatComesToNothingFails(t *testing.T) {
	_, err := runOnFake(t, &playbook.Loader{FS: tree("site.yml", playOf(`{debug: {}, delegate_to: "{{ none }}"}`))})
	assert.ErrorContains(t, err, "Empty hostname produced from delegate_to")
}

func TestNullKeepsSafeguards(t *testing.T) {
	rec, err := runOnFake(t, &playbook.Loader{FS: tree("site.yml", playOf(
		`{check_mode: true, no_log: true, block: [{command: reboot, check_mode: null}, {debug: msg=secret, no_log: null}]}`,
	))})
	assert.NoError(t, err)
	assert.Equal(t, result.Skipped, rec.Result("h1", "command").Status)
	assert.NotContains(t, rec.Result("h1", "debug").Msg, "secret")
}

func TestABrokenScheduleIsNotIgnored(t *testing.T) {
	for keyword, ignored := range map[string]bool{
		`run_once: "{{ nope }}"`:         false,
		`throttle: "{{ nope }}"`:         false,
		`throttle: many`:                 false,
		`any_errors_fatal: "{{ nope }}"`: true,
	} {
		for _, ignore := range []string{"true", `"{{ true }}"`} {
			task := "{debug: {}, ignore_errors: " + ignore + ", " + keyword + "}"
			rec, err := runOnFake(t, &playbook.Loader{FS: tree("site.yml", playOf(task))})
			assert.Equal(t, result.Failed, rec.Result("h1", "debug").Status, task)
			assert.Equal(t, ignored, err == nil, task)
		}
	}
}
