package main

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/playbook"
)

func TestThePlaybookIsHeldToThePolicy(t *testing.T) {
	plays, err := (&playbook.Loader{FS: files}).Load(t.Context(), "site.yml")
	if err != nil {
		t.Fatal(err)
	}
	var audit strings.Builder
	runner := drover.Runner{Interceptors: []executor.Interceptor{Audit(slog.New(slog.NewTextHandler(&audit, nil))), policy.Intercept}}
	// Any command but this one would fail the test.
	web := drovertest.NewHost(t, "web1", drovertest.Rule{Command: "uname"})
	_, err = runner.Run(t.Context(), drovertest.Inventory(web, drovertest.NewHost(t, "db1")), plays...)
	if !errors.Is(err, ErrDenied) || !slices.Equal(web.Commands(), []string{"uname"}) {
		t.Errorf("got %v and %q", err, web.Commands())
	}
	for _, want := range []string{`on=db1 as="the login" at=/drover-fs/site.yml:9 check=true`, "as=root at=/drover-fs/site.yml:13 check=false changed=false denied=true"} {
		if !strings.Contains(audit.String(), want) {
			t.Errorf("the log lacks %s:\n%s", want, audit.String())
		}
	}
}

func TestRootMayOnlyRestartListedServices(t *testing.T) {
	for name, wantCalls := range map[string]int{"nginx": 1, "sshd": 0} {
		service := new(drovertest.Stub)
		runner := drover.Runner{
			Interceptors: []executor.Interceptor{policy.Intercept},
			Executor:     drovertest.Stubs{Actions: map[string]*drovertest.Stub{"service": service}},
		}
		_, err := runner.Run(t.Context(), drovertest.Inventory(drovertest.NewHost(t, "web1")), drover.Play{
			Hosts: "all", Become: &connection.Become{},
			Tasks: []drover.Task{{Action: builtin.Service{Name: name, State: builtin.Restarted}}},
		})
		if len(service.Calls()) != wantCalls || errors.Is(err, ErrDenied) != (wantCalls == 0) {
			t.Errorf("%s: got %d calls and %v", name, len(service.Calls()), err)
		}
	}
}

func TestTheInventoryCannotGetPastTheGate(t *testing.T) {
	web := drovertest.NewHost(t, "web1")
	web.Vars = map[string]any{"ansible_become": true}
	runner := drover.Runner{Interceptors: []executor.Interceptor{policy.Intercept}}
	_, err := runner.Run(t.Context(), drovertest.Inventory(web), drover.Play{Hosts: "all", Tasks: []drover.Task{{Action: builtin.Command{Cmd: "id"}}}})
	if !errors.Is(err, ErrDenied) {
		t.Errorf("got %v", err)
	}
}

func TestEachStepIsJudged(t *testing.T) {
	web := drovertest.NewHost(t, "web1", drovertest.Rule{Command: "uname"})
	steps := drover.Steps(func(ctx context.Context, h *drover.Host) error {
		if _, err := drover.Do(ctx, h.As("app"), builtin.Command{Cmd: "uname"}); err != nil {
			return err
		}
		_, err := drover.Do(ctx, h, builtin.Command{Cmd: "id"})
		return err
	})
	runner := drover.Runner{Interceptors: []executor.Interceptor{policy.Intercept}}
	_, err := runner.Run(t.Context(), drovertest.Inventory(web), drover.Play{Hosts: "all", Become: &connection.Become{}, Tasks: []drover.Task{{Action: steps}}})
	if !errors.Is(err, ErrDenied) || !slices.Equal(web.Commands(), []string{"uname"}) {
		t.Errorf("got %v and %q", err, web.Commands())
	}
}
