package strategy_test

import (
	"testing"

	"go.uber.org/goleak"

	"github.com/drover/drover"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type tasks = []drover.Task
