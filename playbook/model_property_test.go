package playbook_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/result"
)

// modelTrace is all that a run showed to its interceptor, its hosts and its handlers.
type modelTrace struct {
	Calls, Commands, Events []string
	Err                     string
}

func TestGeneratedPlaysMeanTheSameInYAMLInGoAndMixed(t *testing.T) {
	commands := 0
	for seed := range uint64(150) {
		synctest.Test(t, func(t *testing.T) {
			g := &modelGenerator{Rand: rand.New(rand.NewPCG(seed, 13)), want: map[string]drover.Task{}}
			always := func() bool { return true }
			never := func() bool { return false }
			half := func() bool { return g.chance(50) }
			play := g.play()
			literal := loadModel(t, play, never)
			templated := loadModel(t, play, half)

			want := traceOf(t, mixPlay(play, literal, always), g.want, true)
			commands += len(want.Commands)
			require.Equal(t, want, traceOf(t, literal, g.want, true), "YAML, seed %d", seed)
			require.Equal(t, want, traceOf(t, templated, g.want, true), "YAML with templates, seed %d", seed)
			require.Equal(t, want, traceOf(t, mixPlay(play, literal, half), g.want, true), "mixed, seed %d", seed)
			require.Equal(t, want, traceOf(t, mixPlay(play, templated, half), g.want, true), "mixed with templates, seed %d", seed)

			want.Calls = nil
			require.Equal(t, want, traceOf(t, mixPlay(play, templated, half), nil, false), "with no interceptor, seed %d", seed)
		})
	}
	assert.Greater(t, commands, 1000, "the plays get far enough to show something")
}

var positionInEvent = regexp.MustCompile(`"position":"[^"]*",?`)

// traceOf runs play. If it intercepts, it also holds each command to what it should inherit.
func traceOf(t *testing.T, play drover.Play, inherits map[string]drover.Task, intercepts bool) modelTrace {
	var trace modelTrace
	rules := []drovertest.Rule{{Command: "* fails", Code: 1}, {Command: "* sleeps", Delay: time.Minute}, {Command: "*"}}
	hosts := []*drovertest.Host{
		drovertest.NewHost(t, "web1", rules...),
		drovertest.NewHost(t, "web2", append([]drovertest.Rule{{Command: "* on web2", Code: 1}}, rules...)...),
		drovertest.NewHost(t, "lb", rules...),
	}
	hosts[0].Groups = []string{"web"}
	hosts[1].Groups = []string{"web"}
	var rec drovertest.Recorder
	runner := drover.Runner{Forks: 1, Callbacks: []result.Handler{&rec}}
	if intercepts {
		runner.Interceptors = append(runner.Interceptors, func(ctx context.Context, c *executor.Call, next executor.Invoker) (result.Outcome, error) {
			line := fmt.Sprintf("%s %s %T", c.Host, c.Info.Key, c.Action)
			if command, ok := c.Action.(builtin.Command); ok {
				assert.Equal(t, inheritedOf(inherits[command.Cmd]), inheritedOf(c.Task), command.Cmd)
				line += fmt.Sprintf(" %q on %s as %v: %v", command.Cmd, c.Target.Host, c.Target.Become, inheritedOf(c.Task))
			}
			trace.Calls = append(trace.Calls, line)
			return next(ctx, c)
		})
	}
	began := time.Now()
	_, err := runner.Run(t.Context(), drovertest.Inventory(hosts...), play)
	trace.Err = fmt.Sprint(err)
	for _, h := range hosts {
		for _, call := range h.Calls() {
			trace.Commands = append(trace.Commands, fmt.Sprint(h.Name, call.Line, call.User, call.Env))
		}
	}
	for _, e := range drovertest.Events[result.Event](&rec) {
		trace.Events = append(trace.Events, describeEvent(t, e, began))
	}
	return trace
}

// inheritedOf returns the fields of which the innermost wins.
func inheritedOf(t drover.Task) string {
	return fmt.Sprint(t.Become, t.DelegateTo, t.Env, t.Notify, t.NoLog, t.Check, t.Diff, t.Timeout, t.Throttle,
		t.RunOnce, t.IgnoreErrors, t.IgnoreUnreachable, t.AnyErrorsFatal)
}

var timeInEvent = regexp.MustCompile(`"(time|start|end)":"[^"]*"`)

// describeEvent returns all of an event but its position in a file, with its time counted from the run's start.
func describeEvent(t *testing.T, e result.Event, began time.Time) string {
	text, err := json.Marshal(e)
	require.NoError(t, err)
	var when struct{ Time time.Time }
	require.NoError(t, json.Unmarshal(text, &when))
	text = timeInEvent.ReplaceAll(positionInEvent.ReplaceAll(text, nil), nil)
	return fmt.Sprintf("%T after %v: %s", e, when.Time.Sub(began), strings.ReplaceAll(string(text), ",}", "}"))
}
