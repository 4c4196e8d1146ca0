// Package contract holds both implementations of an interface of package ability to one set of rules:
// that of a simulated machine and, in integration tests, that of a target with a shell, in a container.
package contract

import (
	"context"
	"errors"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/internal/run/ability"
)

// A Suite tests the interface T.
type Suite[T any] struct {
	// Open returns the implementation that an action would use on a connection.
	Open func(context.Context, connection.Connection) (T, error)
	// Simulated, if not nil, takes the place of [drovertest.NewMachine].
	Simulated func(t testing.TB, name string) *drovertest.Host
	// Setup is shell text that prepares the container.
	Setup string
	// Rules run in order on one machine. Each must also hold when it is run alone.
	Rules []Rule[T]
}

// A Rule is one promise of an interface.
type Rule[T any] struct {
	Says string
	Test func(t *testing.T, s System[T])
}

// A System is a Debian 12 named "box", with the unprivileged account "tester", whose numbers are 1000.
type System[T any] struct {
	Root, Tester T
	// files is root's connection.
	files connection.Connection
}

// Run tests every rule on both implementations, and that no method takes a lost link for an answer.
func (s Suite[T]) Run(t *testing.T) {
	t.Run("memory", func(t *testing.T) {
		simulated := s.Simulated
		if simulated == nil {
			simulated = drovertest.NewMachine
		}
		host := simulated(t, "box")
		host.Login = "root"
		s.runOn(t, host, true, func(connection.Connection) { host.SetReachable(false) })
	})
	t.Run("posix", func(t *testing.T) {
		m := testenv.NewMachine(t, testenv.MachineOptions{Setup: "useradd -m -u 1000 tester\n" + s.Setup})
		// The kernel is the real machine's. Rules may change only its name and its network.
		for _, namespace := range []string{"/proc/self/ns/uts", "/proc/self/ns/net"} {
			ours, err := os.Readlink(namespace)
			require.NoError(t, err)
			theirs, err := m.Run("readlink " + namespace)
			require.NoError(t, err)
			require.NotEqual(t, ours, theirs)
		}
		s.runOn(t, m.Dialer(), false, func(conn connection.Connection) { require.NoError(t, conn.Close()) })
	})
}

func (s Suite[T]) runOn(t *testing.T, dialer connection.Dialer, simulated bool, cut func(connection.Connection)) {
	open := func(conn connection.Connection) T {
		_, own, err := connection.As[T](t.Context(), conn)
		require.NoError(t, err)
		require.Equal(t, simulated, own, "the other implementation would be tested")
		opened, err := s.Open(t.Context(), conn)
		require.NoError(t, err)
		return opened
	}
	var pool connection.Pool
	defer pool.Close()
	root := pool.Bind(connection.Target{Host: "box", Dialer: dialer})
	tester := pool.Bind(connection.Target{Host: "box", Dialer: dialer, Become: &connection.Become{User: "tester"}})
	for _, rule := range s.Rules {
		system := System[T]{Root: open(root), Tester: open(tester), files: root}
		t.Run(rule.Says, func(t *testing.T) { rule.Test(t, system) })
	}

	// A Pool would log in again.
	conn, err := dialer.Dial(t.Context())
	require.NoError(t, err)
	defer conn.Close()
	direct := open(conn)
	t.Run("a call that is cancelled says so", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		everyMethodFails(ctx, t, direct, context.Canceled)
	})
	cut(conn)
	t.Run("a lost link is unreachable", func(t *testing.T) { everyMethodFails(t.Context(), t, direct, connection.ErrUnreachable) })
}

func everyMethodFails[T any](ctx context.Context, t *testing.T, implementation T, want error) {
	for method := range reflect.TypeFor[T]().Methods() {
		args := []reflect.Value{reflect.ValueOf(ctx)}
		for i := 1; i < method.Type.NumIn(); i++ {
			arg := reflect.New(method.Type.In(i)).Elem()
			if arg.Kind() == reflect.String {
				arg.SetString("net.none") // It is harmless as any kind of name.
			}
			args = append(args, arg)
		}
		results := reflect.ValueOf(implementation).MethodByName(method.Name).Call(args)
		err, _ := results[len(results)-1].Interface().(error)
		assert.ErrorIs(t, err, want, method.Name)
	}
}

// Apply changes files as root.
func (s System[T]) Apply(t *testing.T, changes ...remote.Change) {
	t.Helper()
	require.NoError(t, remote.Apply(t.Context(), s.files, changes...))
}

// Write makes a file of root's that all may read.
func (s System[T]) Write(t *testing.T, name, text string) {
	t.Helper()
	s.Apply(t, remote.Change{Op: remote.Write, Path: name, Content: strings.NewReader(text), Attrs: remote.Attrs{Mode: "0644"}})
}

// Stat describes and reads a file as root.
func (s System[T]) Stat(t *testing.T, name string) remote.File {
	t.Helper()
	f, err := remote.Stat(t.Context(), s.files, remote.Query{Path: name, Read: 1 << 20})
	require.NoError(t, err)
	return f
}

// Rejection returns the one that err must be, which has to give a reason.
func Rejection(t *testing.T, err error) *ability.Rejection {
	t.Helper()
	rejection, rejected := errors.AsType[*ability.Rejection](err)
	require.True(t, rejected, "this is no rejection: %v", err)
	assert.NotZero(t, *rejection)
	return rejection
}
