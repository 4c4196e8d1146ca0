package fleet

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/result"
)

// These keep each payload below the 256 KiB at which Temporal warns.
const (
	sliceBytes = 48 << 10
	pageBytes  = 128 << 10
	pageSlices = 100
)

// A slice is the hosts of one run.
type slice struct {
	// Queue is empty for the workflow's own.
	Queue string `json:",omitempty"`
	Hosts []string
}

func (s slice) size() (bytes int) {
	for _, name := range s.Hosts {
		bytes += encodedSize(name)
	}
	return bytes
}

func encodedSize(name string) int { return len(name) + len(`"",`) }

// A page is some of a rollout's slices, since all of them would not fit in one payload.
type page struct {
	Slices []slice
	Last   bool
	// Hosts counts those of all pages, and Digest tells whether two pages are of the same plan.
	Hosts  int
	Digest string
}

// plan is the activity that returns the slices from the given one on.
func (w *Worker) plan(ctx context.Context, r Rollout, from int) (page, error) {
	if err := w.validate(); err != nil {
		return page{}, err
	}
	job, err := w.Load(ctx, r.Job)
	var all []slice
	if err == nil {
		all, err = w.cut(ctx, job, r)
	}
	if err != nil {
		return page{}, w.refuse(ctx, r.Job, err)
	}
	var p page
	digest, bytes := sha256.New(), 0
	for i, s := range all {
		fmt.Fprintf(digest, "%q", s)
		if p.Hosts += len(s.Hosts); i >= from && len(p.Slices) < pageSlices && bytes < pageBytes {
			p.Slices, bytes = append(p.Slices, s), bytes+s.size()
		}
	}
	p.Last, p.Digest = from+len(p.Slices) >= len(all), fmt.Sprintf("%x", digest.Sum(nil))
	return p, nil
}

// cut slices the hosts that the job's plays select.
func (w *Worker) cut(ctx context.Context, job Job, r Rollout) ([]slice, error) {
	runner := w.Runner
	runner.Limit = r.Limit
	if w.Journals != nil { // A Runner refuses these without a Journal, which only slices have.
		runner.JournalKey = nil
		runner.InFlight = nil
	}
	listings, err := runner.List(ctx, job.Inventory, job.Plays...)
	if err != nil {
		return nil, err
	}
	var hosts []string
	seen := map[string]bool{}
	for _, play := range listings {
		for _, host := range play.Hosts {
			if !seen[host] {
				seen[host], hosts = true, append(hosts, host)
			}
		}
	}
	if len(hosts) == 0 {
		return nil, drover.ErrNoHosts
	}
	queues, err := w.queuesOf(ctx, job, hosts, r.QueueVar)
	return interleave(group(hosts, queues, cmp.Or(r.SliceSize, 500))), err
}

// queuesOf reads each host's variable with a play that touches no host, so group_vars and templates count.
func (w *Worker) queuesOf(ctx context.Context, job Job, hosts []string, variable string) (map[string]string, error) {
	queues := map[string]string{}
	if variable == "" {
		return queues, nil
	}
	var mu sync.Mutex
	var first error
	read := action.Define(action.Info{Name: "read_queue"}, func(_ context.Context, req *action.Request, _ struct{}) (result.Outcome, error) {
		if !req.Vars.Has(variable) {
			return result.Outcome{}, nil
		}
		queue, err := action.Get[string](req.Vars, variable)
		mu.Lock()
		defer mu.Unlock()
		queues[req.Host], first = queue, cmp.Or(first, err)
		return result.Outcome{}, nil
	})
	runner := drover.Runner{Only: hosts, ExtraVars: w.Runner.ExtraVars}
	_, err := runner.Run(ctx, job.Inventory, drover.Play{Hosts: "all:localhost", Tasks: []drover.Task{{Action: read(struct{}{})}}})
	return queues, errors.Join(first, err)
}

// group returns each queue's slices.
func group(hosts []string, queues map[string]string, size int) (lanes [][]slice) {
	lane, bytes := map[string]int{}, map[string]int{}
	for _, host := range hosts {
		queue := queues[host]
		i, known := lane[queue]
		if !known {
			i, lane[queue], lanes = len(lanes), len(lanes), append(lanes, nil)
		}
		if !known || len(lanes[i][len(lanes[i])-1].Hosts) == size || bytes[queue] >= sliceBytes {
			lanes[i], bytes[queue] = append(lanes[i], slice{Queue: queue}), 0
		}
		last := &lanes[i][len(lanes[i])-1]
		last.Hosts = append(last.Hosts, host)
		bytes[queue] += encodedSize(host)
	}
	return lanes
}

// interleave takes the queues in turn, so that the slices in flight keep all of them busy.
func interleave(lanes [][]slice) (all []slice) {
	for len(lanes) > 0 {
		var left [][]slice
		for _, lane := range lanes {
			if all = append(all, lane[0]); len(lane) > 1 {
				left = append(left, lane[1:])
			}
		}
		lanes = left
	}
	return all
}
