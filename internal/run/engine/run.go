package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/hosts"
	"github.com/drover/drover/internal/run/playsource"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/safety/contain"
	"github.com/drover/drover/internal/safety/secret"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
)

// Config is drover.Runner, which documents the fields.
type Config struct {
	Callbacks      []result.Handler
	Queue          result.QueueOptions
	Executor       executor.TaskExecutor
	Interceptors   []executor.Interceptor
	Connections    connection.Binder
	Forks          int
	Check, Diff    bool
	ExtraVars      map[string]any
	Limit          string
	Only           []string
	Tags           []string
	SkipTags       []string
	StartAt        string
	ForceHandlers  bool
	Verbosity      int
	MaxOutput      int
	Prompt         action.Prompter
	Filters, Tests map[string]action.TemplateFunc
	Lookups        map[string]action.Lookup
}

// The verdicts that package drover exports.
var (
	ErrFailed      = errors.New("hosts failed")
	ErrUnreachable = errors.New("hosts were unreachable")
	ErrUnfinished  = errors.New("hosts did not finish")
	ErrNoHosts     = errors.New("no hosts matched")
	ErrNoTask      = errors.New("no task to start at")
)

const defaultForks = 50

type run struct {
	Config
	inventory *registry
	queue     *result.Queue
	forks     chan struct{}
	workers   *workerPool
	secrets   secret.Set
	templates sync.Map
	plugins   *templatePlugins
	extra     *value.Dict
	magic     *value.Dict
	seeking   bool // StartAt has not been reached
	matched   bool // some play's pattern matched a host
	loaded    bool // a play from a playbook has begun
	begun     int  // how many plays have got as far as knowing their hosts

	// mu guards what follows, and the progress of every host, member, batch and
	// slot. It is never held while waiting, publishing or evaluating a template.
	mu          sync.Mutex
	lastID      int
	stats       map[string]*value.Dict
	hiddenStats map[statName]bool // those that a task under no_log had a part in
	aborted     error
	stopped     bool // no further batch or play starts
}

func newRun(cfg Config, inv inventory.Inventory, plays []executor.Play) (r *run, err error) {
	// Variables may be of the program's own types, whose methods are called here.
	err = contain.Call(func() (err error) {
		r, err = setUp(cfg, inv, plays)
		return err
	})
	return r, err
}

func setUp(cfg Config, inv inventory.Inventory, plays []executor.Play) (*run, error) {
	r := &run{Config: cfg, seeking: cfg.StartAt != ""}
	if err := r.validate(inv, plays); err != nil {
		return nil, err
	}
	r.Forks = cmp.Or(r.Forks, defaultForks)
	r.forks = make(chan struct{}, r.Forks)
	if r.Executor == nil {
		r.Executor = executor.Default{}
	}
	r.plugins = newTemplatePlugins(cfg)
	task := &scope.Task{Cache: &r.templates}
	var err error
	if r.inventory, err = newRegistry(inv, task); err != nil {
		return nil, err
	}
	r.extra = authored.Vars(task, cfg.ExtraVars)
	r.magic = r.magicVars()
	r.learnGiven(inv, plays)
	return r, r.secrets.Error(r.validateHosts(plays))
}

// Run runs the plays in turn. The recap is nil only if the input was refused.
func Run(ctx context.Context, cfg Config, inv inventory.Inventory, plays []executor.Play) (*result.Recap, error) {
	r, err := newRun(cfg, inv, plays)
	if err == nil {
		err = validateDialers(inv, plays)
	}
	if err != nil {
		return nil, err
	}
	if r.Connections == nil {
		pool := new(connection.Pool)
		defer pool.Close()
		r.Connections = pool
	}
	r.workers = newWorkerPool()
	r.queue = result.NewQueue(ctx, r.Queue, r.Callbacks...)
	for i := range plays {
		if ctx.Err() != nil || r.over() || r.stopsBefore(&plays[i]) {
			break
		}
		err := contain.Call(func() error { return r.runPlay(ctx, plays[i]) })
		if err != nil && ctx.Err() == nil {
			r.abort(err)
		}
	}
	r.workers.close()
	r.haltHostsOf(plays[r.begun:])
	r.publish(r.withoutHiddenStats(r.recap()))
	recap := r.recap()
	return recap, r.secrets.Error(errors.Join(r.verdict(ctx, recap, len(plays)), r.queue.Close()))
}

// stopsBefore reports whether p opens a playbook although an earlier one has lost a host.
func (r *run) stopsBefore(p *executor.Play) bool {
	source, _ := p.Source.(*playsource.Play)
	return source != nil && source.OpensPlaybook && r.loaded &&
		slices.ContainsFunc(r.inventory.known(), func(h *host) bool { return h.state != active })
}

// haltHostsOf marks the hosts of plays that never began as unfinished.
func (r *run) haltHostsOf(plays []executor.Play) {
	for _, p := range plays {
		pattern := p.Hosts
		if p.Source != nil && jinja.HasTemplate(pattern) {
			pattern = hosts.All // Evaluating it could run a lookup, after the run has ended.
		}
		names, _, _ := r.inventory.match(pattern)
		names, _ = r.narrow(names)
		for _, name := range names {
			if h := r.inventory.host(name); h.state == active {
				h.state = halted
			}
		}
	}
}

// narrow returns those of names that are within the run's Limit and Only.
func (r *run) narrow(names []string) ([]string, error) {
	keep := func(list []string) {
		allowed := value.NewNames(list)
		names = slices.DeleteFunc(names, func(name string) bool { return allowed.Index(name) < 0 })
	}
	if r.Only != nil {
		keep(r.Only)
	}
	if r.Limit != "" {
		limit, _, err := r.inventory.match(r.Limit)
		if err != nil {
			return nil, err
		}
		keep(limit)
	}
	return names, nil
}

// abort ends the run for a reason that is no host's failure, unless err is nil.
// Running tasks finish.
func (r *run) abort(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.aborted == nil {
		r.aborted = err
	}
}

func (r *run) whyAborted() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.aborted
}

func (r *run) over() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.stopped || r.aborted != nil
}

func (r *run) recap() *result.Recap {
	all := r.inventory.known()
	r.mu.Lock()
	defer r.mu.Unlock()
	// No list is nil, since Only would take that for every host.
	recap := &result.Recap{
		Time: time.Now(), Hosts: map[string]result.Counts{},
		Failed: []string{}, Unreachable: []string{}, Unfinished: []string{},
	}
	for _, h := range all {
		if h.counts != (result.Counts{}) {
			recap.Hosts[h.name] = h.counts
		}
		switch h.state {
		case failed:
			recap.Failed = append(recap.Failed, h.name)
		case unreachable:
			recap.Unreachable = append(recap.Unreachable, h.name)
		case failedByOther, halted:
			recap.Unfinished = append(recap.Unfinished, h.name)
		}
	}
	for _, owner := range slices.Sorted(maps.Keys(r.stats)) {
		if recap.Stats == nil {
			recap.Stats = map[string]map[string]any{}
		}
		recap.Stats[owner] = value.Plain(r.stats[owner]).(map[string]any)
	}
	if r.aborted != nil {
		recap.Aborted = r.secrets.Text(r.aborted.Error())
	}
	return recap
}

func (r *run) verdict(ctx context.Context, recap *result.Recap, plays int) error {
	errs := []error{
		r.aborted,
		r.withCauses(withHostNames(ErrFailed, recap.Failed), recap.Failed),
		r.withCauses(withHostNames(ErrUnreachable, recap.Unreachable), recap.Unreachable),
		withHostNames(ErrUnfinished, recap.Unfinished),
	}
	switch {
	case ctx.Err() != nil:
		errs = append(errs, ctx.Err())
		if cause := context.Cause(ctx); !errors.Is(ctx.Err(), cause) {
			errs = append(errs, cause)
		}
	case r.aborted != nil:
	case !r.matched && plays > 0:
		errs = append(errs, ErrNoHosts)
	case r.seeking:
		errs = append(errs, fmt.Errorf("%w: none is named %q (a task in a run-time include cannot be one)", ErrNoTask, r.StartAt))
	}
	return errors.Join(errs...)
}

func withHostNames(verdict error, names []string) error {
	const shown = 10
	switch {
	case len(names) == 0:
		return nil
	case len(names) > shown:
		return fmt.Errorf("%w: %s and %d more", verdict, strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return fmt.Errorf("%w: %s", verdict, strings.Join(names, ", "))
}
