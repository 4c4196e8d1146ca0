package connection_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/container"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/connection/ssh"
	"github.com/drover/drover/internal/dev/testenv"
)

// counted returns a Secret that gives what text points to, and counts its fetches.
func counted(text *string) (*connection.Secret, *int) {
	fetches := new(int)
	return connection.NewSecret("password", func(context.Context) (string, error) {
		*fetches++
		return *text, nil
	}), fetches
}

func TestSecretPrintsAsAMask(t *testing.T) {
	s, fetches := counted(new("hunter2"))
	for _, v := range []any{s, *s} {
		for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%x", "%d"} {
			assert.Equal(t, "********", fmt.Sprintf(verb, v))
		}
		encoded, err := json.Marshal(v)
		require.NoError(t, err)
		assert.Equal(t, `"********"`, string(encoded))
		var log bytes.Buffer
		slog.New(slog.NewJSONHandler(&log, nil)).Info("", "s", v, "b", connection.Become{PasswordSecret: s})
		assert.Contains(t, log.String(), `"s":"********","b":{"PasswordSecret":"********"}`)
	}
	assert.Zero(t, *fetches)
}

func TestSecretWithoutAFunctionIsAnError(t *testing.T) {
	for _, s := range []*connection.Secret{nil, {}, connection.NewSecret("x", nil)} {
		assert.ErrorContains(t, dialWith(t, s, func(string) {}), "function")
	}
}

// revealing is a program's own Dialer, which gives its password to use.
type revealing struct {
	password *connection.Secret
	use      func(string)
}

func (d revealing) Dial(ctx context.Context) (connection.Connection, error) {
	text, err := d.password.Value(ctx)
	if err != nil {
		return nil, err
	}
	d.use(text)
	return local.Dialer{}.Dial(ctx)
}

func dialWith(t *testing.T, s *connection.Secret, use func(string)) error {
	lease := newPool(t).Bind(connection.Target{Host: "a", Dialer: revealing{s, use}})
	defer lease.Close()
	_, err := tryScript(t.Context(), lease, "true", nil)
	return err
}

func TestSecretsValueNeedsARunOrAPool(t *testing.T) {
	inner, fetches := counted(new("hunter2"))
	s := connection.NewSecret("outer", inner.Value)
	_, err := s.Value(t.Context())
	assert.ErrorContains(t, err, "needs the context that a run or a Pool gave you")
	assert.Zero(t, *fetches)

	var got string
	require.NoError(t, dialWith(t, s, func(text string) { got = text }))
	assert.Equal(t, "hunter2", got)
}

func TestPoolTellsLoginsApartByASecretsText(t *testing.T) {
	text := "first"
	s, fetches := counted(&text)
	for name, like := range map[string]connection.KeyedDialer{
		"login":     ssh.Dialer{PasswordSecret: s},
		"bastion":   ssh.Dialer{Via: ssh.Dialer{PasswordSecret: s}},
		"container": container.Dialer{Become: &connection.Become{PasswordSecret: s}},
	} {
		inFakeTime(t, func(t *testing.T, pool *connection.Pool, d *stubDialer) {
			*fetches = 0
			for _, text = range []string{"first", "first", "second"} {
				lease := holding(t.Context(), t, pool, "a", keyedAs{d, like})
				runScript(t, lease, "true")
				require.NoError(t, lease.Close())
			}
			pass(0)
			assert.Equal(t, 3, *fetches, name)
			assert.Equal(t, connection.PoolStats{Open: 1, Idle: 1, Dials: 2, ReplacedClosed: 1}, pool.Stats(), name)
		})
	}
}

func TestPoolCloseEndsAFetch(t *testing.T) {
	inFakeTime(t, func(t *testing.T, pool *connection.Pool, d *stubDialer) {
		ended := false
		stuck := connection.NewSecret("stuck", func(ctx context.Context) (string, error) {
			<-ctx.Done()
			ended = true
			return "", ctx.Err()
		})
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		lease := pool.Bind(connection.Target{Host: "a", Dialer: d, Become: &connection.Become{PasswordSecret: stuck}})
		_, err := lease.Exec(ctx, &connection.Cmd{Argv: []string{"true"}})
		assert.Equal(t, context.DeadlineExceeded, err)
		require.NoError(t, pool.Close())
		assert.True(t, ended)
		assert.Zero(t, d.dials.Load())
	})
}

func TestSecretLogsInAndBecomesWithoutARun(t *testing.T) {
	s := testenv.SSHD(t, testenv.Options{
		Users:  []testenv.User{{Name: "asked", Password: secret}},
		Config: []string{"PasswordAuthentication yes", "PubkeyAuthentication no"},
		Setup:  `printf 'Defaults !fqdn, timestamp_timeout=0\nasked ALL=(ALL) ALL\n' >/etc/sudoers; echo "127.0.0.1 localhost $(uname -n)" >/etc/hosts`,
	})
	t.Parallel()
	for _, program := range []string{"", "ssh"} {
		password, fetches := counted(new(secret))
		d := s.Dialer()
		d.User = "asked"
		d.PasswordSecret = password
		d.Program = program
		become := connection.Become{PasswordSecret: password}
		lease := newPool(t).Bind(connection.Target{Host: "web", Dialer: d, Become: &become})
		assert.Equal(t, "root", runScript(t, lease, "id -un"))
		assert.Equal(t, 1, *fetches)
		require.NoError(t, lease.Close())

		conn, err := d.Dial(t.Context())
		require.NoError(t, err)
		root, err := connection.Escalate(t.Context(), conn, become)
		require.NoError(t, err)
		assert.Equal(t, "root", runScript(t, root, "id -un"))
		require.NoError(t, root.Close())
		require.NoError(t, conn.Close())
	}
}
