package result_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/result"
)

// slow takes a second over each warning, and notes it.
func slow(name string, seen *[]string) result.Handler {
	return result.On(func(ctx context.Context, e *result.Warning) error {
		select {
		case <-time.After(time.Second):
			*seen = append(*seen, name+e.Msg)
		case <-ctx.Done():
		}
		return nil
	})
}

func TestQueueDeliversInOrderAndHoldsBackPublishers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var seen []string
		q, began := result.NewQueue(t.Context(), result.QueueOptions{Size: 1}, slow("a", &seen), slow("b", &seen)), time.Now()
		for i := range 3 {
			q.Publish(&result.Warning{Msg: fmt.Sprint(i)})
		}
		assert.Equal(t, 2*time.Second, time.Since(began))
		assert.False(t, q.Offer(&result.Warning{Msg: "dropped"}))
		q.Publish(&result.Recap{})
		require.NoError(t, q.Close())
		assert.Equal(t, []string{"a0", "b0", "a1", "b1", "a2", "b2"}, seen)
	})
}

func TestQueueOutlivesCancellationByItsGrace(t *testing.T) {
	for events, undelivered := range map[int]error{4: nil, 9: result.ErrUndelivered} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			cancel()
			var seen []string
			q := result.NewQueue(ctx, result.QueueOptions{Grace: 4500 * time.Millisecond}, slow("", &seen))
			for range events {
				q.Publish(&result.Warning{})
			}
			err := q.Close()
			synctest.Wait()
			assert.Len(t, seen, 4)
			assert.ErrorIs(t, err, undelivered)
		})
	}
}

func TestQueueKeepsEachHandlersFirstError(t *testing.T) {
	calls := 0
	q := result.NewQueue(t.Context(), result.QueueOptions{}, result.On(func(context.Context, result.Event) error {
		calls++
		return fmt.Errorf("call %d: %w", calls, errors.ErrUnsupported)
	}))
	q.Publish(&result.Warning{})
	q.Publish(&result.Recap{})
	err := q.Close()
	assert.ErrorIs(t, err, errors.ErrUnsupported)
	assert.ErrorContains(t, err, "call 1")
	assert.Equal(t, 2, calls)
}

func TestGetNamesWhatIsWrong(t *testing.T) {
	r := result.Report{Data: map[string]any{"rc": 3, "stdout": "text"}}
	rc, err := result.Get[int](r, "rc")
	require.NoError(t, err)
	assert.Equal(t, 3, rc)
	_, err = result.Get[int](r, "size")
	assert.ErrorContains(t, err, `no "size"`)
	_, err = result.Get[int](r, "stdout")
	assert.Error(t, err)
}

func TestGetFollowsKeys(t *testing.T) {
	r := result.Report{Data: map[string]any{"stat": map[string]any{"size": 3}}}
	size, err := result.Get[int](r, "stat", "size")
	require.NoError(t, err)
	assert.Equal(t, 3, size)
	_, err = result.Get[int](r, "stat", "mode", "owner")
	assert.EqualError(t, err, `the result has no "stat.mode"`)
	_, err = result.Get[int](r, "stat", "size", "unit")
	assert.EqualError(t, err, `the result has no "stat.size.unit"`)
}

func TestDecodeRefusesHiddenData(t *testing.T) {
	_, err := result.Decode[struct{ RC int }](result.Report{Status: result.Failed, Data: map[string]any{"censored": "hidden"}})
	assert.ErrorContains(t, err, "no_log")
}
