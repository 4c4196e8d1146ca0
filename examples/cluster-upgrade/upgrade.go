package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
	"github.com/drover/drover/result/report"
	"github.com/drover/drover/strategy"
)

// Upgrade takes the groups "db" and "web" to a version, one host at a time, behind the host "lb".
type Upgrade struct {
	Cluster inventory.Inventory
	Version string
	// Ask gets the approval. If it is nil, the plan is shown and the upgrade refused.
	Ask action.Prompter
	Out io.Writer
}

// Status is what "appctl status" prints.
type Status struct {
	Version string
	Role    string // "leader", "follower" or "web"
}

// Run shows a plan, and carries it out once it is approved. It stops at the first
// host that fails, or when ctx ends. Hosts that were upgraded before then stay so.
func (u Upgrade) Run(ctx context.Context) error {
	var pool connection.Pool // One login for each host serves all three runs.
	defer pool.Close()

	found, err := u.survey(ctx, &pool)
	if err != nil {
		return err
	}
	hosts, err := u.order(found)
	if err != nil {
		return err
	}
	if len(hosts) == 0 {
		fmt.Fprintf(u.Out, "Every host runs %s already.\n", u.Version)
		return nil
	}

	play := drover.Play{
		Name:     "Upgrade to " + u.Version,
		Hosts:    strings.Join(hosts, ","),
		Strategy: strategy.Rolling{Window: 1},
		Tasks: []drover.Task{
			{Name: "Approve", Action: builtin.Approve{Prompt: "Upgrade " + strings.Join(hosts, ", ") + ", in that order?"}},
			{Name: "Upgrade", Action: drover.Steps(func(ctx context.Context, h *drover.Host) error {
				return u.upgrade(ctx, h, found[h.Name()])
			})},
		},
	}
	dry := drover.Runner{Connections: &pool, Check: true, Diff: true, Callbacks: []result.Handler{&report.Plan{Out: u.Out}}}
	if _, err := dry.Run(ctx, u.Cluster, play); err != nil {
		return err
	}
	live := drover.Runner{
		Connections:    &pool,
		Prompt:         u.Ask,
		CleanupTimeout: 2 * time.Minute,
		Callbacks:      []result.Handler{&report.Console{Out: u.Out}},
	}
	_, err = live.Run(ctx, u.Cluster, play)
	return err
}

// upgrade is the work on one host, both for the plan and for real.
func (u Upgrade) upgrade(ctx context.Context, h *drover.Host, planned Status) error {
	// An approval can take long, and an election may have come in between.
	now, err := status(ctx, h)
	if err != nil {
		return err
	}
	if now != planned {
		return fmt.Errorf("%s was %+v in the plan, and is %+v now", h.Name(), planned, now)
	}

	// Cleanup steps run after Ctrl-C too, and fail the host if they fail. The defer comes
	// first, since a drain that is cut short may have taken effect.
	lb := h.On("lb")
	defer run(ctx, lb.Cleanup().Named("Undrain"), "./lbctl", "undrain", h.Name()) //nolint:errcheck // see above
	if err := run(ctx, lb.Named("Drain"), "./lbctl", "drain", h.Name()); err != nil {
		return err
	}

	if err := install(ctx, h, u.Version); err != nil {
		// Roll back. The timeout keeps a step that hangs from using up the time for the undrain.
		back := h.Cleanup().With(drover.StepOptions{Timeout: 15 * time.Second})
		return errors.Join(err, install(ctx, back, planned.Version))
	}
	return nil
}

// install starts a version, and waits until it is healthy.
func install(ctx context.Context, h *drover.Host, version string) error {
	if _, err := drover.Do(ctx, h.Named("Select "+version), builtin.Copy{Content: version + "\n", Dest: "version"}); err != nil {
		return err
	}
	if err := run(ctx, h.Named("Restart"), "./appctl", "restart"); err != nil {
		return err
	}
	patient := drover.StepOptions{Retry: &executor.Retry{Retries: 3, Delay: time.Second}, ChangedWhen: action.Bool(false)}
	return run(ctx, h.Named("Check health").With(patient), "./appctl", "health")
}

// survey asks all hosts at once for their status.
func (u Upgrade) survey(ctx context.Context, pool *connection.Pool) (map[string]Status, error) {
	var mu sync.Mutex
	found := map[string]Status{}
	ask := drover.Steps(func(ctx context.Context, h *drover.Host) error {
		s, err := status(ctx, h)
		mu.Lock()
		defer mu.Unlock()
		found[h.Name()] = s
		return err
	})
	runner := drover.Runner{Connections: pool}
	_, err := runner.Run(ctx, u.Cluster, drover.Play{Hosts: "db,web", Tasks: []drover.Task{{Name: "Survey", Action: ask}}})
	return found, err
}

// order returns the hosts that are behind: the followers, then their leader, then the web hosts.
func (u Upgrade) order(found map[string]Status) ([]string, error) {
	byRole := map[string][]string{}
	for _, host := range slices.Sorted(maps.Keys(found)) {
		role := found[host].Role
		byRole[role] = append(byRole[role], host)
	}
	if leaders := byRole["leader"]; len(leaders) != 1 {
		return nil, fmt.Errorf("the databases need one leader, and have %q", leaders)
	}
	hosts := slices.Concat(byRole["follower"], byRole["leader"], byRole["web"])
	if len(hosts) != len(found) {
		return nil, fmt.Errorf("a host has an unknown role: %q", byRole)
	}
	return slices.DeleteFunc(hosts, func(host string) bool { return found[host].Version == u.Version }), nil
}

// status asks a host what it runs. That only looks, so it runs for the plan too.
func status(ctx context.Context, h *drover.Host) (Status, error) {
	var s Status
	out, err := drover.Do(ctx, h.Observing().Named("Status"), builtin.Command{Argv: []string{"./appctl", "status"}})
	if err != nil {
		return s, err
	}
	if err := json.Unmarshal([]byte(out.Stdout), &s); err != nil {
		return s, fmt.Errorf("the status of %s: %w", h.Name(), err)
	}
	return s, nil
}

// run runs a command. An exit status other than 0 is an error.
func run(ctx context.Context, h *drover.Host, argv ...string) error {
	_, err := drover.Do(ctx, h, builtin.Command{Argv: argv})
	return err
}
