package executor_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/fleet"
	"github.com/drover/drover/result"
)

func TestRetryOfAnHour(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		f.Host(1).Add(rule{Command: "health", Times: 60, Stdout: "starting"}, rule{Command: "health", Stdout: "up"})
		up := action.OnResult(func(r builtin.CommandResult) bool { return r.Stdout == "up" })
		f.Must(fleet.With(fleet.Shell("health"), func(t *drover.Task) {
			t.Register, t.Retry = "r", &executor.Retry{Until: up, Retries: 100, Delay: time.Minute}
		}), fleet.Assert("r.attempts == 61"))
		retries := drovertest.Events[*result.Retry](f.Recorder)
		require.Len(t, retries, 60)
		assert.Equal(t, []int{1, 100}, []int{retries[0].Attempt, retries[0].Left})
		assert.Equal(t, f.Began, retries[0].Time, "a retry is sent before the pause")
		assert.Equal(t, time.Hour, f.Elapsed())
	})
}

func TestRetriesRunOut(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		_, err := f.Try(fleet.With(fleet.Shell("true"), func(t *drover.Task) {
			t.Register, t.Retry = "r", &executor.Retry{Until: drover.Expr("r.rc == 7"), Retries: 2, Delay: -5}
		}))
		assert.ErrorIs(t, err, drover.ErrFailed)
		assert.Len(t, f.Host(1).Commands(), 3)
		assert.Equal(t, 2*time.Second, f.Elapsed(), "a negative delay means a second")
	})
}

func TestLostLinkIsNeverRetried(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		f.Host(1).Add(rule{Command: "migrate", Disconnect: true})
		migrate := fleet.With(fleet.Shell("migrate"), func(t *drover.Task) {
			t.Retry, t.IgnoreErrors, t.FailedWhen = &executor.Retry{}, true, action.Bool(false)
		})
		_, err := f.Try(migrate, fleet.Shell("true"))
		assert.ErrorIs(t, err, drover.ErrUnreachable)
		assert.Equal(t, []string{"migrate"}, f.Host(1).Commands())

		migrate.IgnoreUnreachable, migrate.Register = true, "r"
		f.Must(migrate, fleet.Assert("r is unreachable"), fleet.Shell("true"))
	})
}

func TestTimeoutBoundsEachAttempt(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		_, err := f.Try(fleet.With(fleet.Shell("sleep"), func(t *drover.Task) { t.Timeout = 3 * time.Second }))
		assert.ErrorIs(t, err, drover.ErrFailed)
		assert.Contains(t, f.Result("h1", "sleep").Msg, "Timed out after 3 second(s)")
		assert.Equal(t, 3*time.Second, f.Elapsed())
	})
}

func TestUntilRetriesAnAttemptThatHadNoData(t *testing.T) {
	type health struct{ Ready bool }
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		attempts := 0
		probe := fleet.Do(func(context.Context, *action.Request) (result.Outcome, error) {
			attempts++
			if attempts < 3 {
				return result.Outcome{}, errors.New("connection refused")
			}
			return result.Outcome{Data: health{true}}, nil
		})
		f.Must(drover.Task{Action: probe, Retry: &executor.Retry{Until: action.OnResult(func(h health) bool { return h.Ready })}})
		assert.Equal(t, 3, attempts)
	})
}
