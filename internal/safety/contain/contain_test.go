package contain_test

import (
	"fmt"
	"io"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/drover/drover/internal/safety/contain"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func panics() error { panic("oops") }

func exits() error {
	runtime.Goexit()
	return nil
}

func TestAFunctionThatReturnsKeepsItsResult(t *testing.T) {
	assert.NoError(t, contain.Call(func() error { return nil }))
	n, err := contain.Value(func() (int, error) { return 7, io.EOF })
	assert.Equal(t, 7, n)
	assert.Same(t, io.EOF, err, "a reader's end must not be wrapped")
}

func TestAFunctionThatDoesNotReturnGivesAnErrorWithItsStack(t *testing.T) {
	assert.Regexp(t, `(?s)^panic: oops\n.*contain_test\.panics`, contain.Call(panics).Error())
	assert.ErrorContains(t, contain.Panic(func() error { panic(nil) }), "panic: ")

	err := contain.Call(exits)
	assert.ErrorIs(t, err, contain.ErrExited)
	assert.ErrorContains(t, err, "contain_test.exits")
}

func TestBriefKeepsTheStackOutOfTheText(t *testing.T) {
	err := contain.Brief(panics)
	assert.EqualError(t, err, "panic: oops")
	assert.ErrorIs(t, err, contain.ErrAborted)
	var full *contain.Error
	require.ErrorAs(t, err, &full)
	assert.ErrorContains(t, full, "contain_test.panics")

	handled := contain.Brief(func() error { return fmt.Errorf("inner: %w", contain.Call(exits)) })
	assert.NotErrorIs(t, handled, contain.ErrAborted, "this function did return")
}

func TestIORefusesAnImpossibleCount(t *testing.T) {
	for count, possible := range map[int]bool{-1: false, 0: true, 2: true, 3: false} {
		n, err := contain.IO(func([]byte) (int, error) { return count, nil }, make([]byte, 2))
		if possible {
			assert.Equal(t, []any{count, nil}, []any{n, err})
		} else {
			assert.Zero(t, n)
			assert.ErrorContains(t, err, "out of 2")
		}
	}
}
