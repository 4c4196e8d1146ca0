package action_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/internal/dev/fleet"
	"github.com/drover/drover/result"
)

// configure writes a file, and reloads if that changed it.
var configure = action.Define(action.Info{Name: "configure", Check: true},
	func(ctx context.Context, req *action.Request, reload string) (result.Outcome, error) {
		conf, err := action.Call(ctx, req, builtin.Copy{Content: "x\n", Dest: "/etc/app"})
		if err == nil && conf.Changed {
			_, err = action.Call(ctx, req, builtin.Command{Cmd: reload})
		}
		return result.Outcome{}, err
	})

func TestACalledActionsChangeAndDiffAreTheCallers(t *testing.T) {
	host := drovertest.NewHost(t, "web", drovertest.Rule{Command: "reload"})
	drovertest.TestAction(t, host, configure("reload"))
	assert.Equal(t, []string{"reload"}, host.Commands())
}

func TestCallCarriesWarningsAndEffects(t *testing.T) {
	inner := fleet.Returning(result.Outcome{
		Warnings: []string{"inner"},
		Diffs:    []result.Diff{{After: "new"}},
		Effects:  []result.Effect{result.SetVars{Vars: map[string]any{"a": 1, "b": 1}}},
	}, nil)
	outer := fleet.Do(func(ctx context.Context, req *action.Request) (result.Outcome, error) {
		_, err := action.Call(ctx, req, action.Untyped(inner))
		return result.Outcome{Effects: []result.Effect{result.SetVars{Vars: map[string]any{"b": 2}}}}, err
	})
	fleet.Test(t, 2, func(t *testing.T, f *fleet.Fleet) {
		f.Diff = true
		f.Must(drover.Task{Action: outer}, fleet.Assert("a == 1 and b == 2"))
		assert.Len(t, drovertest.Events[*result.Warning](f.Recorder), 2)
		assert.Len(t, drovertest.Events[*result.FileDiff](f.Recorder), 2)
	})
}

func TestCallSkipsWhatCannotPredict(t *testing.T) {
	blind := action.Define(action.Info{Name: "blind"}, func(context.Context, *action.Request, struct{}) (result.Verdict, error) {
		return result.Verdict{}, errors.New("it ran")
	})
	got, err := action.Call(t.Context(), &action.Request{Check: true}, blind(struct{}{}))
	require.NoError(t, err)
	assert.True(t, got.Skipped)
}

func TestAFailedCallFailsWithItsCause(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		f.Host(1).Add(drovertest.Rule{Command: "reload", Code: 4, Stderr: "bad line\n"})
		_, err := f.Try(drover.Task{Action: configure("reload")})
		failure, ok := errors.AsType[*result.Error](err)
		require.True(t, ok)
		assert.Regexp(t, `^h1: configure: command: .* \(rc 4\): "bad line"$`, failure.Error())
		assert.True(t, failure.Changed)

		f.Host(1).SetReachable(false)
		_, err = f.Try(drover.Task{Action: configure("reload")})
		assert.ErrorIs(t, err, drover.ErrUnreachable)
	})
}

func TestTheErrorOfACallShowsNoPartOfASecret(t *testing.T) {
	// The error quotes the start of the last line of stderr.
	for secret, stderr := range map[string]string{
		"hunter2-hunter3":   strings.Repeat(".", 190) + "hunter2-hunter3",
		"first\nhunter2":    "first\nhunter2",
		"hunter2\x01\u00ad": "hunter2\x01\u00ad",
	} {
		fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
			f.Host(1).Add(drovertest.Rule{Command: "login", Code: 1, Stderr: stderr})
			password := connection.NewSecret("password", func(context.Context) (string, error) { return secret, nil })
			_, err := f.Try(drover.Task{Env: map[string]any{"PASSWORD": password}, Action: fleet.Do(func(ctx context.Context, req *action.Request) (result.Outcome, error) {
				login, err := action.Call(ctx, req, builtin.Command{Cmd: "login"})
				assert.Equal(t, stderr, login.Stderr)
				assert.NotContains(t, err.Error(), "hunter2")
				return result.Outcome{}, err
			})})
			require.ErrorIs(t, err, drover.ErrFailed)
			assert.NotContains(t, fleet.Shown(t, f.Recorder), "hunter2")
		})
	}
}

func TestNoLogHidesTheErrorOfACall(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		f.Must(drover.Task{NoLog: true, Action: fleet.Do(func(ctx context.Context, req *action.Request) (result.Outcome, error) {
			_, err := action.Call(ctx, req, builtin.Fail{Msg: "hunter2"})
			assert.EqualError(t, err, "fail: failed (hidden by no_log)")
			return result.Outcome{}, nil
		})})
	})
}
