package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/hosts"
	"github.com/drover/drover/internal/run/playsource"
	"github.com/drover/drover/internal/run/replay"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/safety/contain"
	"github.com/drover/drover/internal/safety/lifetime"
	"github.com/drover/drover/internal/safety/secret"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/journal"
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
	Stop           <-chan struct{}
	CleanupTimeout time.Duration
	Prompt         action.Prompter
	Journal        journal.Journal
	JournalKey     *connection.Secret
	ResumeAt       string
	InFlight       func(context.Context, journal.InFlight) journal.Choice
	Filters, Tests map[string]action.TemplateFunc
	Lookups        map[string]action.Lookup
}

const defaultForks = 50

// run is one call of Run or List.
//
// A run can end early in two ways. It is stopped when the plays' own rules say so, as
// when a whole batch has failed: no further batch starts, and the hosts' states tell
// why. It is aborted by an error that is no host's failure: no further step starts,
// and Run returns that error.
type run struct {
	// These are set before the first play. Those that change have locks of their own.
	Config
	project     *authored.Project // for the settings that hold for a whole run
	inventory   *registry
	queue       *result.Queue
	varVersions varVersions
	skimming    result.Skimming // what all handlers do without
	backlog     *backlog        // nil unless there are both handlers and a Prompt
	forks       chan struct{}   // holds a token for each running turn
	workers     *workerPool
	secrets     secret.Set
	templates   sync.Map // scope.Task's Cache
	plugins     *templatePlugins
	extra       *value.Dict
	magic       *value.Dict
	journal     *replay.Journal // nil unless there is a Journal
	cache       *factCache      // nil unless facts outlast the run
	cleanup     context.Context // of cleanup tasks: it outlasts the run's by CleanupTimeout

	mayCleanUp atomic.Bool  // a host has got to a block that has Cleanup, or to steps
	era        atomic.Int64 // of the controller's files: see era.go

	// These change only between batches, when no step is running.
	seeking bool // StartAt has not been reached
	matched bool // some play's pattern matched a host
	loaded  bool // a play from a playbook has begun
	begun   int  // how many plays have got as far as knowing their hosts

	// mu guards what follows, and the progress of every host, member, batch and
	// slot. It is never held while waiting, publishing or evaluating a template.
	mu          sync.Mutex
	lastID      int                    // the last ID that a task was given
	stats       map[string]*value.Dict // by host, or under runStats
	hiddenStats map[statName]bool      // those that a task under no_log had a part in
	groupDoubt  doubt                  // what the inventory's groups rest on, in a dry run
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
	r := &run{Config: cfg, seeking: cfg.StartAt != "", project: mainProject(inv, plays), plugins: newTemplatePlugins(cfg)}
	if err := r.validate(inv, plays); err != nil {
		return nil, err
	}
	r.Forks = cmp.Or(r.Forks, defaultForks)
	r.CleanupTimeout = cmp.Or(r.CleanupTimeout, defaultCleanupTimeout)
	r.forks = make(chan struct{}, r.Forks)
	if r.Executor == nil {
		r.Executor = executor.Default{}
	}
	task := &scope.Task{Cache: &r.templates}
	var err error
	r.inventory, err = newRegistry(inv, task)
	if err != nil {
		return nil, err
	}
	r.extra = authored.Vars(task, cfg.ExtraVars)
	r.magic = r.magicVars()
	r.cache = newFactCache(r.project.FactCache, jinja.Vaults{Cache: &r.templates})
	// Secrets come first, since an error about the hosts may quote one.
	r.learnGiven(inv, plays)
	return r, r.secrets.Error(r.validateHosts(plays))
}

// mainProject returns the project of the first loaded play, or else the inventory's, or else an empty one.
func mainProject(inv inventory.Inventory, plays []executor.Play) *authored.Project {
	for _, p := range plays {
		if source, ok := p.Source.(*playsource.Play); ok && source.Root.Project != nil {
			return source.Root.Project
		}
	}
	if source, ok := inv.Source.(*authored.Inventory); ok && source.Project != nil {
		return source.Project
	}
	return &authored.Project{}
}

// Run runs the plays in turn. The recap is nil only if the input was refused.
func Run(ctx context.Context, cfg Config, inv inventory.Inventory, plays []executor.Play) (*result.Recap, error) {
	r, err := newRun(cfg, inv, plays)
	if err == nil {
		// List connects to nothing, so only Run needs a way to each host.
		err = validateDialers(inv, plays)
	}
	if err != nil {
		return nil, err
	}
	if r.Connections == nil {
		pool := &connection.Pool{MaxIdleTime: -1}
		defer pool.Close()
		r.Connections = pool
	}
	fetched := &secret.Store{Set: &r.secrets}
	defer fetched.Close()
	ctx = secret.WithStore(ctx, fetched)
	ctx, life := lifetime.StartRun(ctx)
	defer life.End()
	cleanup, endCleanup := outlasting(ctx, r.CleanupTimeout)
	r.cleanup = cleanup
	r.inventory.forPlugins.Ctx = ctx
	r.inventory.forPlugins.Warn = r.warnAlone
	if err := r.openJournal(ctx, cfg, inv, plays); err != nil {
		endCleanup()
		return nil, r.secrets.Error(err)
	}
	r.workers = newWorkerPool()
	delivery, release := r.deliveryContext(ctx)
	defer release()
	r.skimming = skimmingOf(r.Callbacks)
	r.askAfterEvents()
	r.queue = result.NewQueue(delivery, r.Queue, r.Callbacks...)
	for i := range plays {
		if ctx.Err() != nil || r.over() || r.stopsBefore(&plays[i]) {
			break
		}
		err := contain.Call(func() error { return r.runPlay(ctx, plays[i]) })
		// An error after cancellation is only its echo. The verdict reports the cancellation.
		if err != nil && ctx.Err() == nil {
			r.abort(err)
		}
	}
	r.workers.close()
	r.closeJournal()
	endCleanup()
	r.haltHostsOf(plays[r.begun:])

	// The handlers' recap is censored and masked in place, so the caller gets one of its own.
	r.publish(r.withoutHiddenStats(r.recap()))
	recap := r.recap()
	recap.Registered = r.registered()
	verdict := r.verdict(ctx, recap, len(plays))
	handlersErr := r.queue.Close()
	return recap, r.secrets.Error(errors.Join(verdict, handlersErr))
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
		// The run is over, so a pattern that is broken just matches no host.
		names, _, _ := r.inventory.match(pattern)
		names, _ = r.narrow(names)
		for _, name := range names {
			if h := r.inventory.host(name); h.state == active {
				h.state = halted
			}
		}
	}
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

// over reports whether the run is stopped or aborted, or has been asked to stop.
func (r *run) over() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	// A rehearsal halts hosts that the run itself will not.
	return r.stopped && !r.journal.Rehearsing() || r.aborted != nil || r.askedToStop()
}
