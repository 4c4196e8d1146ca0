package fleet

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/result"
)

// Failures describes the tasks that failed, for the message of a test that does.
func Failures(rec *drovertest.Recorder) (lines []string) {
	for _, res := range drovertest.Events[*result.TaskResult](rec) {
		if res.Status == result.Failed || res.Status == result.Unreachable {
			lines = append(lines, fmt.Sprintf("%s: %s: %s %v", res.Host, res.Task.Name, res.Msg, res.Data))
		}
	}
	return lines
}

// LiveOutput is all that a run streamed.
func LiveOutput(rec *drovertest.Recorder) string {
	var text strings.Builder
	for _, e := range drovertest.Events[*result.Output](rec) {
		text.Write(e.Data)
	}
	return text.String()
}

// Shown is all the text of a run's events.
func Shown(t *testing.T, rec *drovertest.Recorder) string {
	text, err := json.Marshal(drovertest.Events[result.Event](rec))
	require.NoError(t, err)
	return string(text) + LiveOutput(rec)
}

// AssertBalanced checks that each host's starts and results alternate.
func AssertBalanced(t *testing.T, rec *drovertest.Recorder) {
	t.Helper()
	running := map[string]int{}
	for _, e := range drovertest.Events[result.Event](rec) {
		switch e := e.(type) {
		case *result.TaskStart:
			assert.Zero(t, running[e.Host], "%s starts a task before the last has a result", e.Host)
			running[e.Host] = e.Task.ID
		case *result.TaskResult:
			assert.Equal(t, running[e.Host], e.Task.ID, "%s has a result with no start", e.Host)
			delete(running, e.Host)
		}
	}
	assert.Empty(t, running)
}
