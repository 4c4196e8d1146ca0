package local_test

import (
	"testing"

	"go.uber.org/goleak"

	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/drovertest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestContract(t *testing.T) { drovertest.TestDialer(t, local.Dialer{}) }
