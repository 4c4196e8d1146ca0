package executor_test

import (
	"testing"

	"go.uber.org/goleak"

	"github.com/drover/drover"
	"github.com/drover/drover/drovertest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type (
	tasks = []drover.Task
	vars  = map[string]any
	rule  = drovertest.Rule
)
