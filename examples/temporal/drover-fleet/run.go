package main

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"sync"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/drover/drover/examples/temporal/fleet"
)

func run(ctx context.Context, flags *flag.FlagSet, args []string) error {
	queue := flags.String("queue", "drover", "the task queue of the workflow, and of hosts that name none")
	id := flags.String("id", "", "the workflow's id; with no playbook, follow that rollout (default a random one)")
	r := rolloutFlags(flags)
	_ = flags.Parse(args) // It exits on an error.
	if r.Job = flags.Arg(0); flags.NArg() > 1 || r.Job == "" && *id == "" {
		return errors.New("run takes flags and then one playbook, by its name on the workers")
	}
	c, err := dial(ctx)
	if err != nil {
		return err
	}
	defer c.Close()
	if *id == "" {
		*id = "drover-" + rand.Text()[:10]
	}
	if r.Job != "" {
		if err := fleet.Start(ctx, c, *queue, *id, *r); err != nil {
			return err
		}
	}
	fmt.Println("rollout", *id)
	summary, err := follow(ctx, c, *id)
	printSummary(summary)
	return err
}

func rolloutFlags(flags *flag.FlagSet) *fleet.Rollout {
	var r fleet.Rollout
	flags.StringVar(&r.Limit, "limit", "", "a host pattern that narrows every play")
	flags.BoolVar(&r.Check, "check", false, "predict changes instead of making them")
	flags.IntVar(&r.SliceSize, "slice-size", 0, "the most hosts in a slice (default 500)")
	flags.StringVar(&r.QueueVar, "queue-var", "", "the inventory variable that names each host's task queue")
	flags.IntVar(&r.MaxInFlight, "in-flight", 0, "how many slices run at once (default 4)")
	flags.IntVar(&r.MaxFailures, "max-failures", 0, "how many hosts may be lost before no new slice starts; negative means any number")
	flags.IntVar(&r.RerunUnknown, "rerun-unknown", 0, "how often to run a dead worker's hosts from their first task, if no journal can be resumed; only for idempotent plays")
	flags.DurationVar(&r.WorkerTimeout, "worker-timeout", 0, "how long a worker may be silent (default 30s)")
	flags.DurationVar(&r.QueueTimeout, "queue-timeout", 0, "how long a slice may wait for a worker (default 1h)")
	flags.DurationVar(&r.SliceTimeout, "slice-timeout", 0, "how long a slice may run (default 24h)")
	return &r
}

// follow shows progress until the rollout ends. When ctx does, it cancels the rollout and goes on waiting.
func follow(ctx context.Context, c client.Client, id string) (fleet.Summary, error) {
	waiting, done := context.WithCancel(context.WithoutCancel(ctx))
	var showing sync.WaitGroup
	defer showing.Wait()
	defer done()
	defer context.AfterFunc(ctx, func() {
		if err := c.CancelWorkflow(waiting, id, ""); err != nil {
			fmt.Println("the rollout was not cancelled:", err)
		}
	})()
	showing.Go(func() { showProgress(waiting, c, id) })
	return fleet.Wait(waiting, c, id)
}

func showProgress(ctx context.Context, c client.Client, id string) {
	for shown, tick := "", time.Tick(time.Second); ; {
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
		// With no worker to answer there is no news, which is no reason to stop.
		if s, err := fleet.Progress(ctx, c, id); err == nil && describe(s) != shown {
			shown = describe(s)
			fmt.Println(shown)
		}
	}
}

func describe(s fleet.Summary) string {
	return fmt.Sprintf("%d/%d hosts finished, %d running, %d failed, %d unreachable, %d unknown; %d tasks ok, %d changed",
		s.Finished, s.Hosts, s.Running, s.Failed.Count, s.Unreachable.Count, s.Unknown.Count, s.Tasks.OK, s.Tasks.Changed)
}

func printSummary(s fleet.Summary) {
	fmt.Println(describe(s))
	titles := []string{"failed", "unreachable", "unfinished", "unknown", "not started"}
	for i, hosts := range []fleet.Hosts{s.Failed, s.Unreachable, s.Unfinished, s.Unknown, s.NotStarted} {
		if hosts.Count > 0 {
			fmt.Printf("%s (%d): %q\n", titles[i], hosts.Count, hosts.Names)
		}
	}
}
