package drover_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/connection/ssh"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
	"github.com/drover/drover/result/report"
)

// A manager hands out one secret, after a delay, and counts how often.
type manager struct {
	text    string
	delay   time.Duration
	fetches atomic.Int32
}

func (m *manager) secret() *connection.Secret {
	return connection.NewSecret("token", func(ctx context.Context) (string, error) {
		m.fetches.Add(1)
		select {
		case <-time.After(m.delay):
			return m.text, nil
		case <-ctx.Done():
			return "", ctx.Err()
		}
	})
}

func onAll(tasks ...drover.Task) drover.Play { return drover.Play{Hosts: "all", Tasks: tasks} }

func localHosts(n int, vars map[string]any) (inv inventory.Inventory) {
	for i := range n {
		inv.Hosts = append(inv.Hosts, inventory.Host{Name: fmt.Sprint("h", i), Dialer: local.Dialer{}, Vars: vars})
	}
	return inv
}

func TestSecretStandsWhereverDataDoes(t *testing.T) {
	m := &manager{text: "tok{{ 6 * 7 }}en-Zq9"}
	s := m.secret()
	type login struct{ Token *connection.Secret }
	content := func(x any) drover.Task {
		return drover.Task{Action: builtin.Copy{}, Args: map[string]any{"content": x}}
	}
	reading := func(expr string) drover.Task { return content(drover.Expr(expr)) }
	built := func(read func(action.Vars) (string, error)) drover.Task {
		return drover.Task{Action: action.From(func(v action.Vars) (builtin.Copy, error) {
			text, err := read(v)
			return builtin.Copy{Content: text}, err
		})}
	}
	type anyArgs struct {
		Dest    string
		Content any
	}
	defined := action.Define(action.Info{Name: "write"}, func(_ context.Context, _ *action.Request, in anyArgs) (result.Outcome, error) {
		return result.Outcome{}, os.WriteFile(in.Dest, []byte(in.Content.(string)), 0o600)
	})
	inTask := reading("own")
	inTask.Vars = map[string]any{"own": s}
	looped := reading("item")
	looped.Loop = &executor.Loop{Items: []any{s}}

	for name, task := range map[string]drover.Task{
		"host":        reading("host"),
		"hostvars":    reading("hostvars.h0.host"),
		"play":        reading("play.list[0].token"),
		"extra":       reading("(extra | to_json | from_json).key"),
		"set_fact":    reading("fact"),
		"filter":      reading("1 | token"),
		"task":        inTask,
		"loop":        looped,
		"argument":    content(s),
		"computed":    content(action.Compute(func(action.Vars) (any, error) { return s, nil })),
		"field":       {Action: builtin.Copy{Content: s}},
		"omitted":     {Action: builtin.Copy{Content: s}, Args: map[string]any{"content": drover.Expr("omit")}},
		"defined":     {Action: defined(anyArgs{Content: s})},
		"Get":         built(func(v action.Vars) (string, error) { return action.Get[string](v, "extra", "key") }),
		"Eval":        built(func(v action.Vars) (string, error) { return action.Eval[string](v, s) }),
		"Value":       built(func(v action.Vars) (string, error) { return s.Value(v.Context()) }),
		"environment": {Action: builtin.Shell{Cmd: `printf %s "$T" | tee "$DEST"`}, Env: map[string]any{"T": s}},
	} {
		t.Run(name, func(t *testing.T) {
			dest := filepath.Join(t.TempDir(), "out")
			if task.Env != nil {
				task.Env["DEST"] = dest
			} else if task.Args != nil {
				task.Args["dest"] = dest
			} else {
				task.Args = map[string]any{"dest": dest}
			}
			var events bytes.Buffer
			runner := drover.Runner{
				Diff: true, Callbacks: []result.Handler{&report.JSONLines{Out: &events}},
				ExtraVars: map[string]any{"extra": map[string]*connection.Secret{"key": s}},
				Filters:   map[string]action.TemplateFunc{"token": func([]any, map[string]any) (any, error) { return s, nil }},
			}
			play := onAll(task, drover.Task{Action: builtin.Command{Argv: []string{"cat", dest}}, FailedWhen: action.Bool(true)})
			play.Vars = map[string]any{"play": map[string]any{"list": []login{{s}}}}
			if name == "set_fact" {
				play.PreTasks = []drover.Task{{Action: builtin.SetFact{Vars: map[string]any{"fact": s}}}}
			}
			m.fetches.Store(0)
			_, err := runner.Run(t.Context(), localHosts(1, map[string]any{"host": s}), play)

			require.ErrorIs(t, err, drover.ErrFailed)
			written, readErr := os.ReadFile(dest)
			require.NoError(t, readErr, err)
			assert.Equal(t, m.text, string(written))
			assert.EqualValues(t, 1, m.fetches.Load())
			assert.Contains(t, events.String(), `"stdout":"********"`)
			assert.NotContains(t, events.String()+err.Error(), "Zq9")
		})
	}
}

func TestSecretIsFetchedOnceARunForAThousandHosts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := &manager{text: "hunter2", delay: time.Second}
		runner := drover.Runner{Forks: 1000, ExtraVars: map[string]any{"token": m.secret()}}
		check := drover.Task{Action: builtin.Debug{}, FailedWhen: drover.Expr("token != 'hunter2'")}
		for run := range 2 {
			_, err := runner.Run(t.Context(), localHosts(1000, nil), onAll(check, check))
			require.NoError(t, err)
			assert.EqualValues(t, run+1, m.fetches.Load())
		}
	})
}

func TestSecretThatNothingUsesIsNotFetched(t *testing.T) {
	m := new(manager)
	s := m.secret()
	inv := localHosts(2, map[string]any{"ansible_password": s, "ansible_become_password": drover.Template("{{ token }}")})
	inv.Hosts[1].Dialer = ssh.Dialer{Host: "127.0.0.1", Port: 1, PasswordSecret: s}
	runner := drover.Runner{ExtraVars: map[string]any{"token": s, "db": map[string]any{"user": "app", "password": s}}}
	_, err := runner.Run(t.Context(), inv, onAll(
		drover.Task{Action: builtin.Debug{}, Args: map[string]any{"msg": drover.Expr("db.user")}, Become: &connection.Become{PasswordSecret: s}},
		drover.Task{Action: builtin.Command{Cmd: "true"}, When: drover.Expr("inventory_hostname == 'h0'")},
		drover.Task{Action: builtin.Debug{Msg: s}, When: action.Bool(false)},
	))
	require.NoError(t, err)

	plays := loadText(t, map[string]any{"token": s}, "- {hosts: all, gather_facts: false, name: 'as {{ token }}', tasks: [{name: '{{ token }}', debug: {var: token}}]}")
	listed, err := runner.List(t.Context(), inv, plays...)
	require.NoError(t, err)
	assert.Len(t, listed[0].Tasks, 1)
	assert.Zero(t, m.fetches.Load())

	_, err = runner.Run(t.Context(), inv, plays...)
	require.NoError(t, err)
	assert.EqualValues(t, 1, m.fetches.Load())

	file := filepath.Join(t.TempDir(), "play.yml")
	require.NoError(t, os.WriteFile(file, []byte("- import_playbook: '{{ token }}'"), 0o600))
	_, err = (&playbook.Loader{ExtraVars: runner.ExtraVars}).Load(t.Context(), file)
	assert.ErrorContains(t, err, "only a run fetches secrets")
	assert.EqualValues(t, 1, m.fetches.Load())
}

func loadText(t *testing.T, extra map[string]any, text string) []drover.Play {
	file := filepath.Join(t.TempDir(), "play.yml")
	require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
	loader := playbook.Loader{ExtraVars: extra}
	plays, err := loader.Load(t.Context(), file)
	require.NoError(t, err)
	return plays
}

func TestSecretThatCannotBeFetchedFailsItsTasks(t *testing.T) {
	sealed := errors.New("the vault is sealed")
	var s *connection.Secret
	for want, fetch := range map[string]func(context.Context) (string, error){
		"the vault is sealed":   func(context.Context) (string, error) { return "", sealed },
		"******** has expired":  func(context.Context) (string, error) { return "hunter2", errors.New("hunter2 has expired") },
		"panic: oops":           func(context.Context) (string, error) { panic("oops") },
		"context canceled":      func(context.Context) (string, error) { return "", context.Canceled },
		"ended its goroutine":   func(context.Context) (string, error) { runtime.Goexit(); return "", nil },
		"for the secret itself": func(ctx context.Context) (string, error) { return s.Value(ctx) },
	} {
		fetches := 0
		s = connection.NewSecret("token", func(ctx context.Context) (string, error) {
			fetches++
			return fetch(ctx)
		})
		inv := localHosts(2, map[string]any{"token": s})
		inv.Hosts[1].Dialer = ssh.Dialer{Host: "127.0.0.1", Port: 1, PasswordSecret: s}
		for _, task := range []drover.Task{
			{Action: builtin.Debug{}, Args: map[string]any{"msg": drover.Expr("token | default('none')")}},
			{Action: builtin.Stat{Path: "/"}, Become: &connection.Become{PasswordSecret: s}},
		} {
			fetches = 0
			events := new(drovertest.Recorder)
			runner := drover.Runner{Callbacks: []result.Handler{events}}
			recap, err := runner.Run(t.Context(), inv, onAll(task))
			for _, res := range drovertest.Events[*result.TaskResult](events) {
				assert.Contains(t, res.Msg, `the secret "token" could not be fetched: `)
				assert.Contains(t, res.Msg, want)
			}
			assert.Equal(t, want == sealed.Error(), errors.Is(err, sealed))
			assert.NotErrorIs(t, err, drover.ErrUnreachable)
			assert.Equal(t, 2, recap.Hosts["h0"].Failed+recap.Hosts["h1"].Failed)
			assert.Equal(t, 1, fetches)
		}
	}
}

func TestOneTasksTimeoutLeavesTheFetchToOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := &manager{text: "hunter2", delay: time.Minute}
		host := drovertest.NewHost(t, "web", drovertest.Rule{Command: "true"})
		patient := drover.Task{Name: "patient", Action: builtin.Command{Cmd: "true"}}
		hasty := drover.Task{Name: "hasty", Action: patient.Action, Timeout: time.Second, IgnoreErrors: true}
		play := onAll(hasty, patient)
		play.Become = &connection.Become{PasswordSecret: m.secret()}
		events := new(drovertest.Recorder)
		runner := drover.Runner{Callbacks: []result.Handler{events}}
		_, err := runner.Run(t.Context(), drovertest.Inventory(host), play)
		require.NoError(t, err)
		assert.Equal(t, time.Second, events.Result("web", "hasty").Duration)
		assert.Equal(t, []string{"true"}, host.Commands())
		assert.EqualValues(t, 1, m.fetches.Load())
	})
}

func TestTimeoutBoundsTheWaitForASecret(t *testing.T) {
	templated := loadText(t, nil, "[{hosts: all, gather_facts: false, tasks: [{debug: {msg: '{{ token }}'}, timeout: '{{ 1 }}'}]}]")[0]
	for _, play := range []drover.Play{
		onAll(drover.Task{Timeout: time.Second, Action: builtin.Debug{}, Args: map[string]any{"msg": drover.Expr("token")}}),
		onAll(drover.Task{Timeout: time.Second, Action: builtin.Debug{}, Env: map[string]any{"T": drover.Expr("token")}}),
		onAll(drover.Task{Timeout: time.Second, Action: builtin.Debug{}, When: drover.Expr("token != ''")}),
		onAll(drover.Task{Timeout: time.Second, Action: builtin.Debug{}, Loop: &executor.Loop{Items: drover.Expr("[token]")}}),
		templated,
	} {
		synctest.Test(t, func(t *testing.T) {
			m := &manager{text: "hunter2", delay: time.Hour}
			start := time.Now()
			_, err := new(drover.Runner).Run(t.Context(), localHosts(1, map[string]any{"token": m.secret()}), play)
			failure, found := errors.AsType[*result.Error](err)
			require.True(t, found, err)
			assert.Contains(t, failure.Msg, "longer than the task's timeout of 1s")
			assert.Equal(t, time.Second, time.Since(start))
		})
	}
}

func TestErrorsBehindARunsErrorShowNoSecret(t *testing.T) {
	m := &manager{text: "hunter2"}
	missing := drover.Task{Action: builtin.Copy{Dest: t.TempDir()}, Args: map[string]any{"src": m.secret()}}
	_, err := new(drover.Runner).Run(t.Context(), localHosts(1, nil), onAll(missing))
	require.ErrorIs(t, err, os.ErrNotExist)
	failure, found := errors.AsType[*result.Error](err)
	require.True(t, found)
	require.ErrorContains(t, failure.Err, "********")
	for err = failure; err != nil; err = errors.Unwrap(err) {
		assert.NotContains(t, fmt.Sprintf("%v %+v %#v", err, err, err), "hunter2")
	}
}

func TestCancellingARunEndsItsFetch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := &manager{delay: time.Hour}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		start := time.Now()
		_, err := new(drover.Runner).Run(ctx, localHosts(3, nil), onAll(drover.Task{Action: builtin.Debug{Msg: m.secret()}}))
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, time.Second, time.Since(start))
	})
}

func TestCleanupFetchesASecretAfterCancellation(t *testing.T) {
	for _, ownContext := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			m := &manager{text: "hunter2", delay: time.Second}
			s := m.secret()
			host := drovertest.NewHost(t, "web", drovertest.Rule{Command: "undrain", Stdout: "hunter2"})
			running, cancel := context.WithCancel(t.Context())
			steps := drover.Steps(func(ctx context.Context, h *drover.Host) error {
				cancel()
				if ownContext {
					ctx = context.Background()
				}
				_, err := drover.Do(ctx, h.Cleanup(), builtin.Command{Cmd: "undrain"})
				assert.NoError(t, err)
				_, err = drover.Do(ctx, h.Cleanup(), builtin.Copy{Dest: "/token", Content: s})
				assert.NoError(t, err)
				return nil
			})
			var events bytes.Buffer
			runner := drover.Runner{Callbacks: []result.Handler{&report.JSONLines{Out: &events}}}
			_, err := runner.Run(running, drovertest.Inventory(host), onAll(drover.Task{Action: steps, Become: &connection.Become{PasswordSecret: s}}))
			assert.ErrorIs(t, err, context.Canceled)
			written, _ := host.ReadFile("/token")
			assert.Equal(t, "hunter2", written)
			assert.EqualValues(t, 1, m.fetches.Load())
			assert.NotContains(t, events.String(), "hunter2")
		})
	}
}

func TestRotatedPasswordLogsInAndBecomesOnASharedPool(t *testing.T) {
	server := testenv.SSHD(t, testenv.Options{
		Users:  []testenv.User{{Name: "deploy", Password: "Zq9-0"}},
		Config: []string{"PasswordAuthentication yes", "PubkeyAuthentication no"},
		Setup:  `printf 'Defaults !fqdn, timestamp_timeout=0\ndeploy ALL=(ALL) ALL\n' >/etc/sudoers; echo "127.0.0.1 localhost $(uname -n)" >/etc/hosts`,
	})
	m := &manager{text: "Zq9-0"}
	s := m.secret()
	dialer := server.Dialer()
	dialer.User = "deploy"
	dialer.PasswordSecret = s
	const rotate = `echo "$OLD"; echo deploy:$NEW | /usr/sbin/chpasswd -c SHA256`
	inGo := onAll(drover.Task{Action: builtin.Shell{Cmd: rotate}, Env: map[string]any{"OLD": s, "NEW": drover.Expr("next")}})
	inGo.Become = &connection.Become{PasswordSecret: s}
	inYAML := loadText(t, nil, `[{hosts: all, gather_facts: false, become: true, environment: {OLD: "{{ ansible_password }}", NEW: "{{ next }}"}, tasks: [{shell: '`+rotate+`'}]}]`)[0]
	mixed := inYAML
	mixed.Become = inGo.Become
	vars := map[string]any{
		"ansible_host": server.Host, "ansible_port": server.Port, "ansible_user": "deploy", "ansible_password": s,
		"ansible_ssh_common_args": "-F none -o IdentityAgent=none -o UserKnownHostsFile=" + server.KnownHostsFile,
	}
	withBecome := inventory.Group{Name: "all", Vars: map[string]any{"ansible_become_password": drover.Template("{{ ansible_password }}")}}

	runs := 0
	for name, c := range map[string]struct {
		play drover.Play
		inv  inventory.Inventory
	}{
		"Go":    {inGo, inventory.Inventory{Hosts: []inventory.Host{{Name: "web", Dialer: dialer}}}},
		"YAML":  {inYAML, inventory.Inventory{Hosts: []inventory.Host{{Name: "web", Vars: vars}}, Groups: []inventory.Group{withBecome}}},
		"mixed": {mixed, inventory.Inventory{Hosts: []inventory.Host{{Name: "web", Vars: vars}}}},
	} {
		pool := new(connection.Pool)
		defer pool.Close()
		for range 3 {
			runs++
			next := fmt.Sprint("Zq9-", runs)
			var events bytes.Buffer
			runner := drover.Runner{Connections: pool, ExtraVars: map[string]any{"next": next}, Callbacks: []result.Handler{&report.JSONLines{Out: &events}}}
			_, err := runner.Run(t.Context(), c.inv, c.play)
			require.NoError(t, err, name)
			assert.Contains(t, events.String(), `"stdout":"********"`)
			assert.NotContains(t, events.String(), m.text)
			assert.EqualValues(t, runs, m.fetches.Load())
			assert.Equal(t, runs, server.Logins())
			m.text = next
		}
		assert.Equal(t, 1, pool.Stats().Idle, name)
	}
}
