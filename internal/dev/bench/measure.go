//go:build linux

package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// sample is one run of a whole process.
type sample struct {
	took   time.Duration
	peak   float64 // resident MiB
	stdout string
}

// timed runs a program that must succeed.
func (b *bench) timed(env []string, argv ...string) (sample, error) {
	var stdout, stderr tail
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, time.Second
	cmd.Env = append([]string{"PATH=/usr/bin:/bin", "LC_ALL=C.UTF-8", "HOME=" + b.dir}, env...)
	began := time.Now()
	if err := cmd.Run(); err != nil {
		return sample{}, fmt.Errorf("%s: %w\n%s%s", strings.Join(argv, " "), err, stdout, stderr)
	}
	return sample{time.Since(began), float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024, string(stdout)}, nil
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const kept = 16 << 10
	if *t = append(*t, p...); len(*t) > 4*kept {
		*t = bytes.Clone((*t)[len(*t)-kept:])
	}
	return len(p), nil
}

func median(samples []sample) sample {
	return slices.SortedFunc(slices.Values(samples), func(a, b sample) int { return cmp.Compare(a.took, b.took) })[len(samples)/2]
}

// inTurn runs each of the works once a round, so that a slow spell hits all alike, and returns their medians.
func (b *bench) inTurn(works ...func() (sample, error)) ([]sample, error) {
	samples := make([][]sample, len(works))
	for range b.runs {
		for i, work := range works {
			s, err := work()
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], s)
		}
	}
	medians := make([]sample, len(works))
	for i := range works {
		medians[i] = median(samples[i])
	}
	return medians, nil
}

func (s sample) String() string { return fmt.Sprintf("%.2f s", s.took.Seconds()) }

func (s sample) memory() string { return fmt.Sprintf("%.0f MiB", s.peak) }

func ratio(a, b sample) string { return fmt.Sprintf("%.2f x", a.took.Seconds()/b.took.Seconds()) }

// heading starts a Markdown table.
func heading(cells ...any) {
	fmt.Println()
	row(cells...)
	fmt.Println(strings.Repeat("|---", len(cells)) + "|")
}

func row(cells ...any) {
	for _, cell := range cells {
		fmt.Printf("| %v ", cell)
	}
	fmt.Println("|")
}

// emptied makes dir an empty folder.
func emptied(dir string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.Mkdir(dir, 0o755)
}
