package result_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover/result"
)

func TestAnErrorTellsOfACommandOnce(t *testing.T) {
	data := map[string]any{"rc": 2, "stderr": "first\n\x1b[2Jlast\n"}
	inner := &result.Error{
		Origin: result.Origin{Task: result.TaskInfo{Name: "command"}},
		Report: result.Report{Status: result.Failed, Msg: "non-zero return code", Data: data},
	}
	outer := &result.Error{
		Origin: result.Origin{Host: "db1", Delegate: "lb", Task: result.TaskInfo{Name: "Drain"}},
		Report: result.Report{Status: result.Failed, Msg: inner.Error(), Data: data},
		Err:    inner,
	}
	assert.EqualError(t, outer, `db1 -> lb: Drain: command: non-zero return code (rc 2): "\x1b[2Jlast"`)
}
