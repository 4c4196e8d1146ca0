//go:build linux

package main

import (
	"fmt"
	"slices"
	"time"
)

const farLink = 200 * time.Millisecond

// A farWork is a row of the far section.
type farWork struct {
	work
	// net takes off the time of the first row, whose playbook this one starts with.
	net bool
}

var farWorks = []farWork{
	{work{"login and one command", "login.yml", false}, false},
	{work{"a loop of 20 small files, new (less the first row)", "files.yml", false}, true},
	{work{"that loop, unchanged (less the first row)", "files.yml", true}, true},
	{work{"converge.yml, first run", "converge.yml", false}, false},
	{work{"converge.yml, unchanged", "converge.yml", true}, false},
}

// far times whole processes on a distant host, in round trips.
func (b *bench) far() error {
	port, release, err := b.link(farLink)
	if err != nil {
		return err
	}
	defer release()
	inventory, err := b.inventory(1, port)
	if err != nil {
		return err
	}
	contenders := slices.DeleteFunc(b.contenders(), func(c contender) bool { return c.name != "drover" && c.name != "Mitogen" })
	titles := []any{fmt.Sprintf("1 host, %v link: time in round trips", farLink)}
	for _, c := range contenders {
		titles = append(titles, c.name)
	}
	heading(titles...)
	var logins []sample
	for _, w := range farWorks {
		samples, err := b.playOnce(contenders, w.work, inventory)
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		if logins == nil {
			logins = samples
		}
		if w.net {
			for i := range samples {
				samples[i].took -= logins[i].took
			}
		}
		cells := []any{w.name, inTrips(samples[0])}
		for _, peer := range samples[1:] {
			cells = append(cells, fmt.Sprintf("%s (%s)", inTrips(peer), ratio(peer, samples[0])))
		}
		row(cells...)
	}
	return nil
}

// playOnce has each contender do the work. One run is enough, since the link decides the time.
func (b *bench) playOnce(contenders []contender, w work, inventory string) (samples []sample, err error) {
	var first string
	for i, c := range contenders {
		s, did, err := b.play(c, w, inventory)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			first = did
		}
		if did != first {
			return nil, fmt.Errorf("%s did other work than drover:\n%s\n%s", c.name, did, first)
		}
		samples = append(samples, s)
	}
	return samples, nil
}

func inTrips(s sample) string { return fmt.Sprintf("%.1f", s.took.Seconds()/farLink.Seconds()) }
