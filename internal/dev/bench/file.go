//go:build linux

package main

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"
)

func (b *bench) largeFile() error {
	heading("One file, with the login", "scp", "drover", "Ratio", "Peak memory")
	for _, c := range []struct {
		mib   int64
		delay time.Duration
	}{{256, 0}, {256, 25 * time.Millisecond}, {1024, 0}} {
		medians, err := b.send(c.mib<<20, c.delay)
		if err != nil {
			return err
		}
		row(fmt.Sprintf("%d MiB, %v link", c.mib, c.delay), medians[0], medians[1], ratio(medians[1], medians[0]), medians[1].memory())
	}
	return nil
}

// send returns the medians of scp and of the copy action.
func (b *bench) send(size int64, delay time.Duration) ([]sample, error) {
	s, source, dest := b.server, b.path("source"), b.path("dest")
	defer os.Remove(source)
	if err := fill(source, size); err != nil {
		return nil, err
	}
	port, release, err := b.link(delay)
	if err != nil {
		return nil, err
	}
	defer release()
	inventory, err := b.inventory(1, port)
	if err != nil {
		return nil, err
	}
	playbook, err := b.write("copy.yml", fmt.Sprintf("- {hosts: all, gather_facts: false, tasks: [copy: {src: %q, dest: %q}]}", source, dest))
	if err != nil {
		return nil, err
	}
	checked := func(argv ...string) func() (sample, error) {
		return func() (sample, error) {
			defer os.Remove(dest)
			got, err := b.timed(nil, argv...)
			if err == nil && exec.Command("cmp", source, dest).Run() != nil {
				err = fmt.Errorf("%s's copy differs", argv[0])
			}
			return got, err
		}
	}
	return b.inTurn(
		checked("scp", "-F", "none", "-i", s.KeyFile, "-o", "UserKnownHostsFile="+s.KnownHostsFile, "-P", fmt.Sprint(port), source, s.User+"@"+s.Host+":"+dest),
		checked(b.drover, "-i", inventory, playbook))
}

func fill(name string, size int64) error {
	f, err := os.Create(name)
	if err != nil {
		return err
	}
	defer f.Close()
	if _, err := io.CopyN(f, rand.Reader, size); err != nil {
		return err
	}
	return f.Sync()
}
