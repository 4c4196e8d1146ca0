package journal_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/journal"
	"github.com/drover/drover/result"
)

// do runs commands as steps, until one fails.
func do(ctx context.Context, h *drover.Host, lines ...string) error {
	for _, line := range lines {
		if _, err := drover.Do(ctx, h, builtin.Command{Cmd: line}); err != nil {
			return err
		}
	}
	return nil
}

func steps(lines ...string) drover.Task {
	return drover.Task{Name: "steps", Action: drover.Steps(func(ctx context.Context, h *drover.Host) error { return do(ctx, h, lines...) })}
}

func TestAFunctionGoesOnFromTheStepThatStoppedIt(t *testing.T) {
	for want, function := range map[string]drover.Steps{
		"two, three": func(ctx context.Context, h *drover.Host) error {
			_ = do(ctx, h, "fail")
			return do(ctx, h, "one", "two", "three")
		},
		"two, after": func(ctx context.Context, h *drover.Host) error {
			defer func() { _ = do(ctx, h, "deferred") }()
			if err := do(ctx, h, "one", "two"); err != nil {
				return fmt.Errorf("only as text: %v", err) //nolint:errorlint // as programs do
			}
			return do(ctx, h, "after")
		},
		"two, rest": func(ctx context.Context, h *drover.Host) error {
			return errors.Join(do(ctx, h, "one"), do(ctx, h, "two", "rest"), do(ctx, h, "three"))
		},
		"two, installed": func(ctx context.Context, h *drover.Host) error {
			if do(ctx, h, "fail to find it") == nil {
				return nil
			}
			return do(ctx, h, "two", "installed")
		},
		"two, joined": func(ctx context.Context, h *drover.Host) error {
			var group errgroup.Group
			group.SetLimit(1)
			for _, lines := range [][]string{{"two", "joined"}, {"sibling"}} {
				group.Go(func() error { return do(ctx, h, lines...) })
			}
			return group.Wait()
		},
		"one, two, undo": func(ctx context.Context, h *drover.Host) error {
			defer func() { _ = do(ctx, h.Cleanup(), "undo") }()
			return do(ctx, h, "one", "two")
		},
		"two": func(ctx context.Context, h *drover.Host) error {
			defer func() { _ = do(ctx, h.Cleanup(), "two") }()
			return do(ctx, h, "one")
		},
		"two, polled": func(ctx context.Context, h *drover.Host) (err error) {
			for range 3 {
				if err = do(ctx, h, "two"); err == nil {
					return do(ctx, h, "polled")
				}
			}
			return err
		},
		"two, inner, outer": func(ctx context.Context, h *drover.Host) error {
			if _, err := drover.Do(ctx, h, steps("one", "two", "inner").Action.(drover.Steps)); err != nil {
				return err
			}
			return do(ctx, h, "outer")
		},
	} {
		withSite(t, func(t *testing.T, s *site) {
			plays := tasksOn("a", drover.Task{Action: function})
			s.failAt("a two", plays)
			a, _ := s.resumed(plays)
			assert.Equal(t, want, a)
			a, _ = s.resumed(plays)
			assert.Empty(t, a)
		})
	}
}

func TestAFunctionThatFailedByItselfLooksAgain(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		verdict := errors.New("not healthy")
		plays := tasksOn("a", drover.Task{Action: drover.Steps(func(ctx context.Context, h *drover.Host) error {
			return errors.Join(do(ctx, h.Observing(), "version"), do(ctx, h, "install"), do(ctx, h.Observing(), "health"), verdict)
		})})
		require.ErrorIs(t, s.run(plays), verdict)
		verdict = nil
		a, _ := s.resumed(plays)
		assert.Equal(t, "health", a)
	})
}

func TestACancelledFunctionBeginsAgainAfterItsCleanup(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		plays := tasksOn("a", drover.Task{Action: drover.Steps(func(ctx context.Context, h *drover.Host) error {
			defer func() { _ = do(ctx, h.Cleanup(), "undrain") }()
			return do(ctx, h, "drain", "slow")
		})})
		s.cancelWhenSlow(plays)
		a, _ := s.resumed(plays)
		assert.Equal(t, "drain, slow, undrain", a)
		assert.Len(t, s.warnings(), 1)
	})
}

func TestAFinishedFunctionStoresItsValuesAgain(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		var found []string
		find := drover.Task{Loop: &executor.Loop{Items: []int{1, 2}}, Action: drover.Steps(func(ctx context.Context, h *drover.Host) error {
			got, err := drover.Do(ctx, h.With(drover.StepOptions{Args: map[string]any{"cmd": drover.Template("leader{{ item }}")}}), builtin.Command{})
			found = append(found, fmt.Sprint(got.Stdout, " ", got.Changed))
			return err
		})}
		plays := tasksOn("a", find, command("two"))
		s.failAt("a two", plays)
		found = nil
		a, _ := s.resumed(plays)
		assert.Equal(t, "two", a)
		assert.Equal(t, []string{"leader1 true", "leader2 true"}, found)
		for _, res := range s.results("a") {
			assert.Equal(t, res.Task.Name != "two", res.Task.Replayed, res.Task.Name)
		}
	})
}

func TestAFunctionThatDiffersEndsTheRun(t *testing.T) {
	for want, lines := range map[string][]string{
		`a had finished the step "steps : command", which has changed`: {"one", "other"},
		"which now has the further step":                               {"one", "two", "more"},
		"which its function no longer runs":                            {"one"},
	} {
		withSite(t, func(t *testing.T, s *site) {
			s.failAt("a last", tasksOn("a", steps("one", "two"), command("last")))
			changed := steps(lines...)
			changed.IgnoreErrors = true
			err := s.run(tasksOn("a", changed, command("last")))
			require.ErrorIs(t, err, journal.ErrDiffers)
			assert.ErrorContains(t, err, want)
			assert.Empty(t, s.ran)
			a, _ := s.resumed(tasksOn("a", steps("one", "two"), command("last")))
			assert.Equal(t, "last", a)
		})
	}
}

func TestStepsThatCannotBeToldApartAreNotReplayed(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		plays := tasksOn("a", drover.Task{Action: drover.Steps(func(ctx context.Context, h *drover.Host) error {
			var group errgroup.Group
			for _, line := range []string{"slow one", "slow two"} {
				group.Go(func() error {
					_, err := drover.Do(ctx, h, action.Untyped(action.From(func(action.Vars) (builtin.Command, error) {
						return builtin.Command{Cmd: line}, nil
					})))
					return err
				})
			}
			return group.Wait()
		})})
		s.failAt("a slow two", plays)
		require.ErrorContains(t, s.run(plays), "give each a name")
	})
}

func TestTheFailedStepCanBeMended(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		require.ErrorIs(t, s.run(tasksOn("a", steps("one", "fail"))), drover.ErrFailed)
		require.ErrorIs(t, s.run(tasksOn("a", steps("other", "two"))), journal.ErrDiffers)
		a, _ := s.resumed(tasksOn("a", steps("one", "two", "three")))
		assert.Equal(t, "two, three", a)
	})
}

func TestWhatFollowedAFailureRunsAgainIfThatComesAgain(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		plays := tasksOn("a", drover.Task{Action: drover.Steps(func(ctx context.Context, h *drover.Host) error {
			if err := do(ctx, h, "upgrade"); err != nil {
				return errors.Join(err, do(ctx, h, "roll back"))
			}
			return do(ctx, h, "announce")
		})})
		for range 2 {
			s.failAt("a upgrade", plays)
			assert.Equal(t, "upgrade, roll back", s.commands("a"))
		}
		a, _ := s.resumed(plays)
		assert.Equal(t, "upgrade, announce", a)
	})
}

func TestAFunctionThatIsKilledInItsCleanupBeginsAgain(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		plays := tasksOn("a", drover.Task{Action: drover.Steps(func(ctx context.Context, h *drover.Host) error {
			defer func() { _ = do(ctx, h.Cleanup(), "slow undrain") }()
			return do(ctx, h, "drain", "upgrade")
		})})
		s.killWhenSlow(func() { s.failAt("a upgrade", plays) })
		a, _ := s.resumed(plays)
		assert.Equal(t, "drain, upgrade, slow undrain", a)
	})
}

func TestStepsOfOtherGoroutinesMayComeInAnyOrder(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		inTurn := func(lines ...string) []drover.Play {
			return tasksOn("a", drover.Task{Action: drover.Steps(func(ctx context.Context, h *drover.Host) (err error) {
				for i := 0; i < len(lines) && err == nil; i++ {
					var group errgroup.Group
					group.Go(func() error { return do(ctx, h, lines[i]) })
					err = group.Wait()
				}
				return err
			})})
		}
		s.failAt("a two", inTurn("one", "two", "three"))
		a, _ := s.resumed(inTurn("three", "two", "one"))
		assert.Equal(t, "three, two", a)
	})
}

func TestStepsAreToldApartByWhatTheyPointTo(t *testing.T) {
	type spec struct{ Name string }
	var made []string
	create := action.Define(action.Info{Name: "create"}, func(_ context.Context, _ *action.Request, in struct{ Spec *spec }) (result.Outcome, error) {
		made = append(made, in.Spec.Name)
		return result.Outcome{}, nil
	})
	creating := func(name string) []drover.Play {
		return tasksOn("a", drover.Task{Action: drover.Steps(func(ctx context.Context, h *drover.Host) error {
			_, err := drover.Do(ctx, h, create(struct{ Spec *spec }{&spec{name}}))
			return err
		})}, command("two"))
	}
	withSite(t, func(t *testing.T, s *site) {
		s.failAt("a two", creating("this"))
		require.ErrorIs(t, s.run(creating("that")), journal.ErrDiffers)
		s.resumed(creating("this"))
		assert.Equal(t, []string{"this"}, made)
	})
}

// resumePast resumes a function past a step with that result. It returns what the function got then, and the first run's warnings.
func resumePast[R any](t *testing.T, given R) (got R, warnings []string, err error) {
	give := action.Define(action.Info{Name: "give"}, func(context.Context, *action.Request, struct{}) (R, error) { return given, nil })
	withSite(t, func(_ *testing.T, s *site) {
		plays := tasksOn("a", drover.Task{Action: drover.Steps(func(ctx context.Context, h *drover.Host) error {
			got, _ = drover.Do(ctx, h, give(struct{}{}))
			return do(ctx, h, "two")
		})})
		s.failAt("a two", plays)
		warnings = s.warnings()
		err = s.run(plays)
	})
	return got, warnings, err
}

func TestAStepsResultComesBackWholeOrNotAtAll(t *testing.T) {
	type machine struct {
		Sum    [4]byte
		Born   time.Time
		Ports  map[string][]int
		Spare  *bool
		Any    any
		Hidden string `json:"-"`
		id     int
	}
	whole := machine{Sum: [4]byte{1, 255}, Born: time.Unix(5, 7).UTC(), Ports: map[string][]int{"web": {80}}, Spare: new(false), Any: 1.5}
	got, warnings, err := resumePast(t, whole)
	require.NoError(t, err)
	assert.Empty(t, warnings)
	assert.Equal(t, whole, got)

	for field, lossy := range map[string]machine{"Hidden": {Hidden: "x"}, "id": {id: 1}, "Any": {Any: struct{ A int }{1}}} {
		_, warnings, err := resumePast(t, lossy)
		require.ErrorContains(t, err, "machine."+field)
		require.Len(t, warnings, 1)
		assert.Contains(t, warnings[0], "machine."+field)
	}
}

func TestAStepThatIsTakenAsDoneHasNoTypedResult(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		s.InFlight = func(context.Context, journal.InFlight) journal.Choice { return journal.TakeAsDone }
		plays := tasksOn("a", steps("slow", "next"))
		s.cancelWhenSlow(plays)
		for range 2 {
			require.ErrorContains(t, s.run(plays), "taken as done, and so has no result")
			assert.Empty(t, s.ran)
		}
		a, _ := s.resumed(tasksOn("a", drover.Task{Name: "steps", Action: drover.Steps(func(ctx context.Context, h *drover.Host) error {
			_, err := drover.Do(ctx, h, action.Untyped(builtin.Command{Cmd: "slow"}))
			return errors.Join(err, do(ctx, h, "next"))
		})}))
		assert.Equal(t, "next", a)
	})
}
