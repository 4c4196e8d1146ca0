//go:build linux

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"
)

// journal measures what keeping one costs, and resuming from it.
func (b *bench) journal() error {
	if err := b.journalAtScale(); err != nil {
		return err
	}
	port, release, err := b.link(b.delay)
	if err != nil {
		return err
	}
	defer release()
	inventory, err := b.inventory(playHosts, port)
	if err != nil {
		return err
	}
	key, err := b.write("journal.key", "the key of a benchmark")
	if err != nil {
		return err
	}
	sync, err := b.syncTime()
	if err != nil {
		return err
	}
	heading(fmt.Sprintf("%d hosts, %v link, %v a sync", playHosts, b.delay, sync.Round(10*time.Microsecond)), "No journal", "Journal", "Sealed journal")
	for _, w := range works {
		var runs []func() (sample, error)
		for _, flags := range [][]string{nil, {"--journal", b.path("journal")}, {"--journal", b.path("journal"), "--journal-key-file", key}} {
			own := b.contenders()[0]
			own.flags = flags
			runs = append(runs, b.afresh(func() (sample, error) {
				s, _, err := b.play(own, w, inventory)
				return s, err
			}))
		}
		medians, err := b.inTurn(runs...)
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		beside := func(s sample) string { return fmt.Sprintf("%v (%s)", s, ratio(s, medians[0])) }
		row(w.name, medians[0], beside(medians[1]), beside(medians[2]))
	}
	return nil
}

// afresh returns run with no journal left from an earlier one.
func (b *bench) afresh(run func() (sample, error)) func() (sample, error) {
	return func() (sample, error) {
		if err := os.Remove(b.path("journal")); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return sample{}, err
		}
		return run()
	}
}

// syncedTasks do nothing, and yet each needs its start synced.
var syncedTasks = load{build: func(n int) (int, string) {
	return n, strings.Repeat(hostTasks+"\n    - {wait_for: {timeout: 0}, register: waited}", 5)
}}

func (b *bench) journalAtScale() error {
	heading("Hosts x 15 tasks, on the controller", "No journal", "Journal", "Its size", "Replaying it all", "Peak memory of the three")
	for _, hosts := range []int{1000, 10000} {
		journal := []string{"--journal", b.path("journal")}
		medians, err := b.inTurn(
			b.loaded(syncedTasks, hosts),
			b.afresh(b.loaded(syncedTasks, hosts, journal...)),
			b.loaded(syncedTasks, hosts, append(journal, "--resume")...),
		)
		if err != nil {
			return err
		}
		info, err := os.Stat(b.path("journal"))
		if err != nil {
			return err
		}
		row(hosts, medians[0], medians[1], fmt.Sprintf("%d MiB", info.Size()>>20), medians[2],
			medians[0].memory()+", "+medians[1].memory()+", "+medians[2].memory())
	}
	return nil
}

// syncTime returns how long the disk takes, on average, to sync a short line that is added to a file.
func (b *bench) syncTime() (time.Duration, error) {
	const syncs = 200
	file, err := os.Create(b.path("synced"))
	if err != nil {
		return 0, err
	}
	defer file.Close()
	began := time.Now()
	for range syncs {
		_, err := file.WriteString("a line\n")
		if err := errors.Join(err, file.Sync()); err != nil {
			return 0, err
		}
	}
	return time.Since(began) / syncs, nil
}
