//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"testing/fstest"
	"time"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/inventory"
)

var uname = builtin.Command{Argv: []string{"uname", "-n"}}

// A probe is one task on a link that is already logged in.
type probe struct {
	name    string
	delay   time.Duration
	become  *connection.Become
	action  action.ActionPlugin
	changes bool
	fresh   bool // the work folder is emptied first
}

func (b *bench) probes() []probe {
	const slow, quick = 100 * time.Millisecond, 25 * time.Millisecond
	tree := fstest.MapFS{}
	for i := range 1000 {
		tree[fmt.Sprintf("tree/%d/%d.conf", i%20, i)] = &fstest.MapFile{Data: fmt.Appendf(nil, "%500d\n", i), Mode: 0o644}
	}
	small := builtin.Copy{Content: "port = 80\n", Dest: b.path("work/app.conf"), Mode: "0644"}
	many := builtin.Copy{FS: tree, Src: "tree", Dest: b.path("work")}
	return []probe{
		{"a command", slow, nil, uname, true, false},
		{"a command, with become", slow, &connection.Become{User: "app"}, uname, true, false},
		{"a changed file", slow, nil, small, true, true},
		{"an unchanged file", slow, nil, small, false, false},
		{"facts", slow, nil, builtin.Setup{}, false, false},
		{"a new tree of 1,000 files", quick, nil, many, true, true},
		{"that tree, unchanged", quick, nil, many, false, false},
	}
}

func (b *bench) roundTrips() error {
	relay, err := testenv.StartRelay(b.server.Addr())
	if err != nil {
		return err
	}
	defer relay.Close()
	var pool connection.Pool
	defer pool.Close()
	inv := b.hosts(1, relay.Port)
	heading("On a warm link", "Link", "Round trips", "Time, in round trips")
	for _, p := range b.probes() {
		relay.SetRoundTrip(p.delay)
		if _, err := once(&pool, inv, probe{become: p.become, action: uname, changes: true}); err != nil {
			return err
		}
		var trips int
		medians, err := b.inTurn(func() (sample, error) {
			if p.fresh {
				if err := emptied(b.path("work")); err != nil {
					return sample{}, err
				}
			}
			before := relay.RoundTrips()
			defer func() { trips = max(trips, relay.RoundTrips()-before) }()
			return once(&pool, inv, p)
		})
		if err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
		row(p.name, p.delay, trips, fmt.Sprintf("%.2f", medians[0].took.Seconds()/p.delay.Seconds()))
	}
	return nil
}

func (b *bench) hosts(n, port int) (inv inventory.Inventory) {
	dialer := b.server.Dialer()
	dialer.Port = port
	for i := range n {
		inv.Hosts = append(inv.Hosts, inventory.Host{Name: fmt.Sprint("h", i), Dialer: dialer})
	}
	return inv
}

func once(pool *connection.Pool, inv inventory.Inventory, p probe) (sample, error) {
	runner, began := drover.Runner{Connections: pool}, time.Now()
	recap, err := runner.Run(context.Background(), inv, drover.Play{Hosts: "all", Become: p.become, Tasks: []drover.Task{{Action: p.action}}})
	if err == nil && p.changes != (recap.Hosts["h0"].Changed > 0) {
		err = fmt.Errorf("the task's counts are %+v", recap.Hosts["h0"])
	}
	return sample{took: time.Since(began)}, err
}

func (b *bench) idleHosts() error {
	const hosts = 500
	var pool connection.Pool
	defer pool.Close()
	inv := b.hosts(hosts, b.server.Port)
	liveBefore, residentBefore := memoryInUse()
	logins := b.server.Logins()
	took, err := once(&pool, inv, probe{action: uname, changes: true})
	if err != nil {
		return err
	}
	live, resident := memoryInUse()
	heading("Idle SSH hosts", "Login and a command", "Heap and stacks, each", "Resident, each")
	row(b.server.Logins()-logins, took, fmt.Sprint((live-liveBefore)/hosts>>10, " KiB"), fmt.Sprint((resident-residentBefore)/hosts>>10, " KiB"))
	return nil
}

func memoryInUse() (live, resident int) {
	runtime.GC()
	debug.FreeOSMemory()
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	pages, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(pages), new(int), &resident)
	return int(m.HeapInuse + m.StackInuse), resident * os.Getpagesize()
}
