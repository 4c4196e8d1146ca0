package engine_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/ssh"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/fleet"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
	"github.com/drover/drover/strategy"
)

const mask = "********"

type credentials struct {
	Token string `arg:"token,secret,alias=key"`
	PIN   int    `arg:"pin,secret"`
	More  []struct {
		Password string `arg:"password,secret"`
	}
}

// leak is an action that shows its token in every way that it can.
var leak = action.Define(action.Info{Name: "leak"}, func(_ context.Context, req *action.Request, in credentials) (result.Outcome, error) {
	for _, b := range []byte("<" + in.Token + ">") {
		_, _ = req.Stdout.Write([]byte{b})
	}
	return result.Outcome{
		Changed: true, Msg: in.Token, Warnings: []string{in.Token},
		Data:    vars{"given": in, "nested": vars{in.Token: []string{in.Token}}},
		Diffs:   []result.Diff{{BeforeName: in.Token, AfterName: in.Token, Before: in.Token, After: in.Token, Note: in.Token}},
		Effects: []result.Effect{result.SetStats{Stats: vars{"stat": in.Token}}},
	}, nil
})

type failingStrategy struct{ err error }

func (s failingStrategy) Run(context.Context, strategy.Batch) error { return s.err }

func TestASecretArgumentIsInNoEventOrError(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		f.Diff = true
		first := drover.Task{
			Action: leak(credentials{}), Register: "r", Notify: []string{"hunter2"},
			Args:  vars{"key": drover.Template("{{ item }}"), "pin": 918273, "more": []vars{{"password": "swordfish"}}},
			Loop:  &executor.Loop{Items: []string{"hunter2"}},
			Retry: &executor.Retry{Until: drover.Expr("r.attempts == 2")},
		}
		include := drover.Task{Include: func(action.Vars) (executor.Included, error) {
			return executor.Included{Name: "hunter2", Tasks: tasks{fleet.Note("hunter2")}}, nil
		}}
		store := drover.Task{Action: builtin.Copy{Dest: "/token"}, Args: vars{"content": drover.Expr("r.results[0].given.token")}}
		job := fleet.With(fleet.Detached("sleep", time.Hour, 40*time.Second), func(t *drover.Task) { t.Name = "hunter2" })
		own := errors.New("hunter2")
		recap, err := f.Play(t.Context(),
			drover.Play{Tasks: tasks{first, include, store, job}, Handlers: tasks{fleet.Note("hunter2")}},
			drover.Play{Name: "hunter2", Strategy: failingStrategy{own}})

		require.ErrorIs(t, err, own)
		require.Empty(t, fleet.Failures(f.Recorder))
		for _, hidden := range []string{"hunter2", "918273", "swordfish"} {
			assert.NotContains(t, fleet.Shown(t, f.Recorder)+err.Error()+recap.Aborted, hidden)
		}
		assert.Equal(t, strings.Repeat("<"+mask+">", 2), fleet.LiveOutput(f.Recorder))
		stored, _ := f.Host(1).ReadFile("/token")
		assert.Equal(t, "hunter2", stored)
		assert.Equal(t, "hunter2", recap.Stats["_run"]["stat"])
	})
}

func TestASecretArgumentThatDoesNotFitIsNotQuoted(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		_, err := f.Try(drover.Task{Action: leak(credentials{}), Args: vars{"pin": "hunter2"}})
		require.ErrorIs(t, err, drover.ErrFailed)
		assert.NotContains(t, fleet.Shown(t, f.Recorder), "hunter2")
	})
}

func TestATargetsPasswordsAreMaskedFromTheStart(t *testing.T) {
	passwords := []string{"of-login", "of-key", "of-become", "of-variable", "of-reference", "of-other-host"}
	inv := inventory.Inventory{Hosts: []inventory.Host{
		{Name: "h1", Dialer: ssh.Dialer{Password: passwords[0], Passphrase: passwords[1]}, Vars: vars{
			"ansible_password": passwords[3], "ansible_become_password": drover.Template("{{ kept }}"), "kept": passwords[4],
		}},
		{Name: "h2", Dialer: ssh.Dialer{}, Vars: vars{"ansible_ssh_pass": passwords[5]}},
	}}
	play := drover.Play{Hosts: "h1", Tasks: tasks{
		{Name: "show", Action: builtin.Debug{Msg: strings.Join(passwords, " ")}},
		{Action: builtin.Debug{}, Become: &connection.Become{Password: passwords[2]}},
		{Action: builtin.AddHost{Name: "new", Vars: vars{"ansible_password": "of-added"}}},
		{Action: builtin.SetFact{}, Args: vars{"ansible_become_pass": "of-fact"}},
	}}
	rec := new(drovertest.Recorder)
	_, err := (&drover.Runner{Callbacks: []result.Handler{rec}}).Run(t.Context(), inv, play)
	require.NoError(t, err)
	assert.NotContains(t, fleet.Shown(t, rec), "of-")
	assert.Equal(t, strings.Repeat(mask+" ", 5)+mask, rec.Result("h1", "show").Msg)
}

func TestOutputCutWithinASecret(t *testing.T) {
	runner := drover.Runner{MaxOutput: 8, ExtraVars: vars{"ansible_password": "hunter2", "p": "hunter2"}}
	rec, err := fleet.RunHere(t, runner, fleet.With(fleet.Shell(`printf 'is %s' "$P"`), func(t *drover.Task) { t.Env = vars{"P": drover.Expr("p")} }))
	require.NoError(t, err)
	assert.NotContains(t, fleet.Shown(t, rec), "hunt")
}

func TestAnExcerptCutWithinASecret(t *testing.T) {
	// With no line ends, each cut is at a fixed place: here, in the middle of the password.
	const script = `pad() { head -c $1 /dev/zero | tr '\0' .; }; pad 524284; printf %s "$P"; pad 17000000; printf %s "$P"; pad 524283; printf h; exit 1`
	runner := drover.Runner{ExtraVars: vars{"ansible_password": "hunter22", "p": "hunter22"}}
	rec, _ := fleet.RunHere(t, runner, fleet.With(fleet.Shell(script), func(t *drover.Task) {
		t.Name, t.Env, t.Loop = "dump", vars{"P": drover.Expr("p")}, &executor.Loop{Items: []int{1}}
	}))
	text, err := json.Marshal([]any{rec.Result("h1", "dump"), drovertest.Events[*result.ItemResult](rec)})
	require.NoError(t, err)
	for part, want := range map[string]int{"hunt": 0, "er22": 0, `..h"`: 2, "left out": 2} {
		assert.Equal(t, want, strings.Count(string(text), part), part)
	}
}

func TestAPasswordThatIsAMemberOfAVariable(t *testing.T) {
	huge, _ := new(big.Int).SetString("918273645546372819000", 10)
	for reference, password := range map[string]any{
		"vault.sudo": "of-sudo", "vault['by host'][inventory_hostname]": "of-host", "vault.kept": "of-kept",
		"vault.huge": huge, "vault.decimal": 9182.73,
	} {
		fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
			f.MustPlay(drover.Play{
				Vars: vars{
					"ansible_become_password": drover.Template("{{ " + reference + " }}"),
					"ansible_password":        drover.Template("{{ vault.circle[ansible_password] }}"),
					"kept":                    "of-kept",
					"vault": vars{
						"sudo": "of-sudo", "by host": vars{"h1": "of-host"}, "kept": drover.Template("{{ kept }}"),
						"huge": huge, "decimal": 9182.73,
					},
				},
				Tasks: tasks{{Action: fleet.Returning(result.Outcome{Data: vars{"is": password}}, nil)}},
			})
			assert.NotContains(t, fleet.Shown(t, f.Recorder), fmt.Sprint(password))
		})
	}
}

func TestMaskingKeepsTheNamesOfMembers(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		f.ExtraVars = vars{"ansible_password": "ansible", "ansible_become_pass": "stat", "ansible_su_pass": "Hunter2"}
		f.Must(drover.Task{Name: "t", Action: fleet.Returning(result.Outcome{Data: vars{
			"ansible_facts": vars{"ansible_user_id": "ansible"}, "stat": 1, "of_Hunter2": 2,
		}}, nil)})
		assert.Equal(t, map[string]any{
			"ansible_facts": map[string]any{"ansible_user_id": mask}, "stat": 1, "of_" + mask: 2, "changed": false, "failed": false,
		}, f.Result("h1", "t").Data)
	})
}

func TestAServersEchoOfThePasswordIsMasked(t *testing.T) {
	const password = "s3cr3t p@ss/wörd"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, got, _ := r.BasicAuth()
		w.Header().Set("X-Echo", r.Header.Get("Authorization"))
		w.Header().Set("Content-Disposition", "attachment; filename="+url.QueryEscape(got))
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(vars{"password": got, "encoded": url.QueryEscape(got), "header": r.Header.Get("Authorization")})
	}))
	defer server.Close()
	token := base64.StdEncoding.EncodeToString([]byte("me:" + password))
	inURL := strings.Replace(server.URL, "//", "//"+url.UserPassword("me", password).String()+"@", 1)
	login := builtin.HTTPOptions{Username: "me", Password: password, ForceBasicAuth: true}
	netrc := t.TempDir() + "/netrc"
	require.NoError(t, os.WriteFile(netrc, []byte(`default login me password "`+password+`"`), 0o600))
	uri := builtin.URI{URL: server.URL, HTTPOptions: login, ReturnContent: true}

	for name, task := range map[string]drover.Task{
		"uri":           {Action: uri},
		"called by Go":  {Action: fleet.Do(uri.Run)},
		"in the URL":    {Action: builtin.URI{URL: inURL, HTTPOptions: builtin.HTTPOptions{ForceBasicAuth: true}}},
		"from netrc":    {Action: builtin.URI{URL: server.URL}, Env: vars{"NETRC": netrc}},
		"get_url":       {Action: builtin.GetURL{URL: server.URL, HTTPOptions: login, Dest: t.TempDir()}},
		"get_url's URL": {Action: builtin.GetURL{URL: inURL, Dest: t.TempDir()}},
	} {
		task.Register = "r"
		rec, err := fleet.RunHere(t, drover.Runner{ExtraVars: vars{"want": password}}, task,
			drover.Task{Action: builtin.Debug{}, Args: vars{"msg": drover.Expr("r | to_json")}},
			fleet.Assert("r.json is undefined or r.json.password == want"))
		require.NoError(t, err, "%s: %s", name, fleet.Failures(rec))
		assert.Contains(t, fleet.Shown(t, rec), mask, name)
		assert.NotContains(t, fleet.Shown(t, rec), "s3cr3t", name)
		assert.NotContains(t, fleet.Shown(t, rec), token[4:12], name)
	}
}

func TestAnAnswerThatIsNotEchoedIsMasked(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		f.Prompt = func(context.Context, string, bool) (string, error) { return "hunter2", nil }
		f.Must(drover.Task{Action: builtin.Pause{Echo: new(false)}, Register: "r"}, fleet.Assert("r.user_input == 'hunter2'"))
		assert.NotContains(t, fleet.Shown(t, f.Recorder), "hunter2")
	})
}

func TestStatsSetUnderNoLogAreInNoEvent(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		recap, err := f.Try(
			drover.Task{Action: builtin.SetStats{Data: vars{"list": []string{"hunter2"}}}, NoLog: true},
			drover.Task{Action: builtin.SetStats{Data: vars{"own": "hunter2"}, PerHost: true}, NoLog: true},
			drover.Task{Action: builtin.SetStats{Data: vars{"list": []string{"more"}, "open": 1}}})
		require.NoError(t, err)
		assert.Equal(t, map[string]vars{"_run": {"open": 1}}, drovertest.Events[*result.Recap](f.Recorder)[0].Stats)
		assert.Equal(t, map[string]vars{"_run": {"open": 1, "list": []any{"hunter2", "more"}}, "h1": {"own": "hunter2"}}, recap.Stats)
	})
}

// BenchmarkPasswords shows that a host costs the same however many others have a password.
func BenchmarkPasswords(b *testing.B) {
	for _, size := range []int{1000, 10000} {
		for _, prefix := range []string{"", "p@ssword-"} {
			var inv inventory.Inventory
			for i := range size {
				var dialer ssh.Dialer
				if prefix != "" {
					dialer.Password = fmt.Sprint(prefix, i)
				}
				inv.Hosts = append(inv.Hosts, inventory.Host{Name: fmt.Sprint("h", i), Dialer: dialer})
			}
			runner := drover.Runner{Callbacks: []result.Handler{result.On(func(context.Context, result.Event) error { return nil })}}
			play := drover.Play{Hosts: "all", Tasks: tasks{fleet.Note("one"), fleet.Note("p@ssword-7"), fleet.Note("three")}}
			b.Run(fmt.Sprintf("hosts=%d/passwords=%t", size, prefix != ""), func(b *testing.B) {
				for b.Loop() {
					_, err := runner.Run(b.Context(), inv, play)
					require.NoError(b, err)
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*size), "µs/host")
			})
		}
	}
}

func TestNoLogReachesNoEvent(t *testing.T) {
	const secret = "hunter2"
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		leaky := fleet.Do(func(_ context.Context, req *action.Request) (result.Outcome, error) {
			_, _ = io.WriteString(req.Stdout, secret)
			return result.Outcome{
				Changed: true, Data: vars{secret: secret}, Warnings: []string{secret}, Diffs: []result.Diff{{After: secret}},
			}, errors.New(secret)
		})
		f.Diff = true
		f.Must(drover.Task{NoLog: true, IgnoreErrors: true, Block: &drover.Block{Tasks: tasks{
			{Action: leaky, Register: "r", Retry: &executor.Retry{Retries: 1}, Loop: &executor.Loop{Items: []string{secret}}},
			{Action: leaky},
			{Action: fleet.Do(func(context.Context, *action.Request) (result.Outcome, error) { panic(secret) })},
			{Action: builtin.Debug{Msg: drover.Template("{{ " + secret + " }}")}},
		}}}, fleet.Assert("r.results[0].msg | length == 7"))
		for _, e := range drovertest.Events[result.Event](f.Recorder) {
			text, err := json.Marshal(e)
			require.NoError(t, err)
			assert.NotContains(t, fmt.Sprintf("%s %s", text, e), secret)
		}
		assert.Contains(t, f.Kinds(), "Retry")
	})
}
