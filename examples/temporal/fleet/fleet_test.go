package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"
	enums "go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	sdklog "go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
)

const secret = "hunter2"

// rig runs the workflow in the SDK's test environment, on fake hosts.
type rig struct {
	Job
	t       *testing.T
	loadErr error
	worker  Worker
	prepare func(*testsuite.TestWorkflowEnvironment)

	mu         sync.Mutex
	ran        map[string][]string // the hosts that each queue's workers ran
	executions []tally
}

// tally is what one execution of the workflow put in its history.
type tally struct{ activities, bytes, largest int }

func newRig(t *testing.T, hosts int, run func(ctx context.Context, host string) error) *rig {
	r := &rig{t: t, ran: map[string][]string{}}
	fake := drovertest.NewHost(t, "fake")
	for i := range hosts {
		r.Inventory.Hosts = append(r.Inventory.Hosts, inventory.Host{Name: fmt.Sprint("h", i), Dialer: fake})
	}
	work := action.Define(action.Info{Name: "work"}, func(ctx context.Context, req *action.Request, _ struct{}) (result.Outcome, error) {
		r.mu.Lock()
		queue := activity.GetInfo(ctx).TaskQueue
		r.ran[queue] = append(r.ran[queue], req.Host)
		r.mu.Unlock()
		return result.Outcome{Changed: true, Msg: secret}, run(ctx, req.Host)
	})
	r.Plays = []drover.Play{{Hosts: "all", Tasks: []drover.Task{{Name: secret, Action: work(struct{}{})}}}}
	return r
}

func failing(hosts ...string) func(context.Context, string) error {
	return func(_ context.Context, host string) error {
		if slices.Contains(hosts, host) {
			return errors.New(secret)
		}
		return nil
	}
}

// note takes account of a payload.
func (r *rig) note(values ...any) {
	payloads, err := converter.GetDefaultDataConverter().ToPayloads(values...)
	require.NoError(r.t, err)
	assert.False(r.t, strings.Contains(payloads.String(), secret))
	r.mu.Lock()
	defer r.mu.Unlock()
	now := &r.executions[len(r.executions)-1]
	now.bytes, now.largest = now.bytes+payloads.Size(), max(now.largest, payloads.Size())
}

func (r *rig) environment() *testsuite.TestWorkflowEnvironment {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(sdklog.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env := suite.NewTestWorkflowEnvironment().SetWorkerOptions(Options()).SetTestTimeout(10 * time.Minute)
	r.worker.Load = func(context.Context, string) (Job, error) { return r.Job, r.loadErr }
	r.worker.Register(env)
	env.SetOnActivityStartedListener(func(info *activity.Info, _ context.Context, args converter.EncodedValues) {
		var input any
		assert.NoError(r.t, args.Get(&input))
		r.note(input)
		r.executions[len(r.executions)-1].activities++
	})
	env.SetOnActivityCompletedListener(func(_ *activity.Info, value converter.EncodedValue, err error) {
		var output any
		if value != nil && value.HasValue() {
			assert.NoError(r.t, value.Get(&output))
		}
		r.note(output, fmt.Sprint(err))
	})
	if r.prepare != nil {
		r.prepare(env)
	}
	return env
}

// roll runs a rollout to its end, through every continuation.
func (r *rig) roll(spec Rollout) (s Summary, err error) {
	spec.Job, spec.WorkerTimeout = "site", cmp.Or(spec.WorkerTimeout, 10*time.Minute)
	for at := (cursor{}); ; {
		r.executions = append(r.executions, tally{})
		r.note(spec, at)
		env := r.environment()
		env.ExecuteWorkflow(workflowName, spec, at)
		err = env.GetWorkflowResult(&s)
		next, continues := errors.AsType[*workflow.ContinueAsNewError](err)
		if !continues {
			s, err = outcome(s, err)
			r.note(s, fmt.Sprint(err))
			return s, err
		}
		require.NoError(r.t, converter.GetDefaultDataConverter().FromPayloads(next.Input, &spec, &at))
	}
}

func (r *rig) everyRun() (hosts []string) {
	for _, ran := range r.ran {
		hosts = append(hosts, ran...)
	}
	slices.Sort(hosts)
	return hosts
}

func TestSlicesSeeTheWholeInventoryAndRecapsMerge(t *testing.T) {
	r := newRig(t, 7, failing("h4"))
	r.Inventory.Hosts[6].Vars = map[string]any{"address": "10.0.0.6"}
	r.Plays[0].PreTasks = []drover.Task{{Action: builtin.Assert{
		That: drover.Expr("groups.all | length == 7 and hostvars.h6.address == '10.0.0.6' and ansible_play_hosts_all | length <= 2"),
	}}}
	s, err := r.roll(Rollout{SliceSize: 2, Limit: "!h6", MaxFailures: -1})
	assert.EqualError(t, err, "not every host finished")
	assert.Equal(t, Summary{Hosts: 6, Finished: 5, Failed: Hosts{1, []string{"h4"}}, Tasks: result.Counts{OK: 11, Changed: 5, Failed: 1}}, s)
}

func TestVariableNamesTheQueue(t *testing.T) {
	r := newRig(t, 4, failing())
	r.Inventory.Groups = []inventory.Group{{Name: "far", Hosts: []string{"h1", "h3"}, Vars: map[string]any{"queue": drover.Template("site-{{ 1 + 1 }}")}}}
	_, err := r.roll(Rollout{QueueVar: "queue"})
	require.NoError(t, err)
	assert.Len(t, r.ran, 2)
	assert.ElementsMatch(t, []string{"h1", "h3"}, r.ran["site-2"])
}

func TestSlicesInFlightAreBounded(t *testing.T) {
	var running atomic.Int32
	full := make(chan struct{})
	var filled sync.Once
	r := newRig(t, 12, func(context.Context, string) error {
		defer running.Add(-1)
		now := running.Add(1)
		if now == 3 {
			filled.Do(func() { close(full) })
		}
		<-full
		time.Sleep(10 * time.Millisecond)
		assert.LessOrEqual(t, now, int32(3))
		return nil
	})
	_, err := r.roll(Rollout{SliceSize: 1, MaxInFlight: 3})
	assert.NoError(t, err)
}

func TestNoSliceStartsPastTheBudget(t *testing.T) {
	r := newRig(t, 300, failing("h0", "h2"))
	s, err := r.roll(Rollout{SliceSize: 1, MaxInFlight: 1, MaxFailures: 1})
	assert.Error(t, err)
	assert.Equal(t, []string{"h0", "h1", "h2"}, r.everyRun())
	assert.Equal(t, 297, s.NotStarted.Count)
	assert.Equal(t, "h3", s.NotStarted.Names[0])
}

func TestHostsOfADeadWorker(t *testing.T) {
	for reruns, want := range []Summary{
		{Hosts: 4, Finished: 1, Failed: Hosts{1, []string{"h1"}}, Unknown: Hosts{2, []string{"h2", "h3"}}},
		{Hosts: 4, Finished: 3, Failed: Hosts{1, []string{"h1"}}, Tasks: result.Counts{OK: 2, Changed: 2}},
	} {
		r := newRig(t, 4, failing())
		r.prepare = func(env *testsuite.TestWorkflowEnvironment) {
			live := &Worker{Load: func(context.Context, string) (Job, error) { return r.Job, nil }}
			env.OnActivity(sliceActivity, mock.Anything, mock.Anything).Return(func(ctx context.Context, in sliceInput) (progress, error) {
				if len(in.Hosts) == 4 {
					return progress{}, temporal.NewTimeoutError(enums.TIMEOUT_TYPE_HEARTBEAT, nil, progress{States: ".F??"})
				}
				return live.runSlice(ctx, in)
			})
		}
		s, err := r.roll(Rollout{RerunUnknown: reruns, MaxFailures: -1})
		assert.Error(t, err)
		assert.Equal(t, want, s)
		assert.Equal(t, [][]string{nil, {"h2", "h3"}}[reruns], r.everyRun())
	}
}

func TestHostIsFinishedOnlyAfterTheLastPlay(t *testing.T) {
	tr := newTracker([]string{"a", "b", "c"}, progress{States: "???"})
	tr.lastPlay = 1
	for _, e := range []result.Event{
		&result.HostDone{Host: "a", Status: result.OK}, &result.HostDone{Host: "b", Status: result.OK}, &result.HostDone{Host: "c", Status: result.Failed},
		&result.PlayStart{Index: 1}, &result.HostDone{Host: "b", Status: result.OK},
	} {
		require.NoError(t, tr.Handle(t.Context(), e))
	}
	assert.Equal(t, "?.F", tr.snapshot().States)
}

func TestCancellationReachesTheTasks(t *testing.T) {
	var env *testsuite.TestWorkflowEnvironment
	stopped := make(chan struct{})
	r := newRig(t, 2, func(ctx context.Context, _ string) error {
		env.CancelWorkflow()
		<-ctx.Done()
		close(stopped)
		return ctx.Err()
	})
	r.prepare = func(e *testsuite.TestWorkflowEnvironment) { env = e }
	// The test environment ignores Options, and spaces the heartbeats that bring the cancellation by this timeout.
	s, err := r.roll(Rollout{SliceSize: 1, MaxInFlight: 1, WorkerTimeout: 5 * time.Second})
	assert.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, Hosts{1, []string{"h1"}}, s.NotStarted)
	assert.Zero(t, s.Finished)
	<-stopped
}

func TestRefusals(t *testing.T) {
	r := newRig(t, 150, failing())
	_, err := r.roll(Rollout{SliceSize: -1})
	assert.ErrorContains(t, err, "negative")
	_, err = r.roll(Rollout{Limit: "nobody"})
	assert.ErrorContains(t, err, "selects no host")

	r.Plays[0].PostTasks = []drover.Task{{Action: action.From(func(action.Vars) (builtin.Debug, error) {
		r.Inventory.Hosts = r.Inventory.Hosts[:149]
		return builtin.Debug{}, nil
	}), When: drover.Expr("inventory_hostname == 'h0'")}}
	s, err := r.roll(Rollout{SliceSize: 1, MaxInFlight: 1})
	assert.ErrorContains(t, err, "the inventory changed")
	assert.Equal(t, []int{100, 50}, []int{s.Finished, s.NotStarted.Count})

	r.loadErr = errors.New("line 3: password=" + secret)
	_, err = r.roll(Rollout{})
	assert.ErrorContains(t, err, "the worker's log has the cause")
}

// Temporal warns of a payload past 256 KiB, and of a history past 10,240 events or 10 MB.
func TestHundredThousandHostsStayWithinTemporalsLimits(t *testing.T) {
	const hosts, eventsPerActivity = 100_000, 6
	r := newRig(t, hosts, func(_ context.Context, host string) error {
		if strings.Contains(host, "0.") {
			return errors.New(secret)
		}
		return nil
	})
	for i := range r.Inventory.Hosts {
		r.Inventory.Hosts[i].Name = fmt.Sprintf("web-%06d.eu-west.example.org", i)
	}
	s, _ := r.roll(Rollout{SliceSize: 2000, MaxFailures: -1})
	assert.Equal(t, []int{hosts, 90_000, 10_000}, []int{s.Hosts, s.Finished, s.Failed.Count})
	assert.Len(t, slices.Compact(r.everyRun()), hosts)
	assert.Len(t, r.everyRun(), hosts)
	for _, execution := range r.executions {
		t.Logf("%+v", execution)
		assert.Less(t, execution.largest, 256<<10)
		assert.Less(t, execution.bytes, 10_000_000)
		assert.Less(t, execution.activities*eventsPerActivity, 10_240)
	}
}

func TestManySlicesContinueAsNew(t *testing.T) {
	r := newRig(t, 1150, failing())
	s, err := r.roll(Rollout{SliceSize: 1, MaxInFlight: 20})
	require.NoError(t, err)
	assert.Equal(t, 1150, s.Finished)
	assert.Len(t, r.executions, 2)
	assert.Len(t, r.everyRun(), 1150)
}

func TestAHostThatNoSliceRunsFailsTheRollout(t *testing.T) {
	for added, unfinished := range map[string]int{"new": 1, "h0": 0} {
		r := newRig(t, 1, failing())
		add := drover.Play{Hosts: "all", Tasks: []drover.Task{{Action: builtin.AddHost{Name: added, Groups: []string{"later"}}}}}
		r.Plays = append([]drover.Play{add}, r.Plays...)
		s, _ := r.roll(Rollout{})
		assert.Equal(t, unfinished, s.Unfinished.Count, added)
	}
}
