// Package authored holds what a playbook says beyond the fields of a task or an
// inventory. It is the data behind their Source fields; package playsource has a play's.
//
// The loader puts each literal keyword in its field, at the level where it was
// written. A Source has the rest: where the entry was written, which keywords it
// turns off, those that are templates, and those that have no field. The engine
// merges the levels around a task into one Task with one Source, and the executor
// evaluates its templates.
package authored

import (
	"context"
	"fmt"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/format/vault"
	"github.com/drover/drover/internal/run/factcache"
	"github.com/drover/drover/internal/run/hosts"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/run/setting"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
)

// Task is the source of a task or a block, or of the keywords of a play.
type Task struct {
	Place
	Entry

	// Cleared lists the keywords that are written as false, zero or null. Their
	// fields look unset, but they cancel what is around them.
	Cleared []Keyword
	// Keywords holds the templates, and the keywords that have no field. The field
	// of a keyword that is here is zero, so one that is not was set by the program.
	Keywords Keywords
	// Environment has the layers that lie under the Env field, outermost first. Each
	// is a map like Env, or a template that gives dictionaries.
	Environment []any
	// Become is the value that the Become field was given: see [Task.Completes].
	Become *connection.Become
	// As is who to become and how, which may be written where become itself is not.
	As connection.Become
	// AsInGo says that As comes from a Become that was written in Go, whose empty
	// parts mean the defaults of the method, whatever is configured.
	AsInGo bool
}

// Place is where a task lies in a project. A Go task has the place of the block or play around it.
type Place struct {
	// Project is nil if nothing around the task was loaded.
	Project *Project
	// Files is where the task looks for files.
	Files files.Search
	// Magic holds role_path, ansible_search_path and their kin.
	Magic *value.Dict
	// Role is the role that the task is in, or nil.
	Role *Role
}

// Entry is what belongs to one entry of a file, and is never inherited.
type Entry struct {
	Pos jinja.Pos
	// Action, if not empty, is the action's name as it was written. Title stands in for a missing name.
	Action, Title string
	// Name, if not nil, is the template whose text the Name field was given.
	Name any
	// Call is nil for a block or an include.
	Call Call
	// GathersAll is set on a task that counts as a play's own gathering of facts does.
	GathersAll bool
	// IncludesRole is set on a run-time include of a role.
	IncludesRole bool
	// Enters is set on the block that holds all of Role's own tasks.
	Enters bool
	// Yields is set on the block of a role that an imported or included role depends on.
	// Ansible ranks its keywords below all those around it, although they are further away.
	Yields bool
	// Exposes lists roles that the whole play sees once this block is included.
	Exposes []*Role
	// Registers, on the block that a run-time include has loaded, is what the include registers.
	Registers map[string]any
	// Handlers, if not nil, is the []executor.Task that a block adds to the handlers of any play that holds it.
	Handlers any
}

// String returns the task's position, if it has one.
func (t *Task) String() string {
	if t.Pos.File == "" {
		return ""
	}
	return fmt.Sprintf("%s:%d", t.Pos.File, t.Pos.Line)
}

// none is the source of a task that was written in Go. Nothing changes it.
var none Task

// Of returns the data behind a task's Source field, which is empty if the task was not loaded.
func Of(source fmt.Stringer) *Task {
	if t, ok := source.(*Task); ok && t != nil {
		return t
	}
	return &none
}

// Project is what the tasks of one play share, and keep when a program moves them to another.
type Project struct {
	Env  *jinja.Env
	Keys vault.Keyring
	// Shared holds magic variables like playbook_dir, which hostvars shows too.
	Shared *value.Dict
	// Vars are variables that the configuration sets, below all others.
	Vars *value.Dict
	// MergeVars merges a variable that is a dictionary with those that it would replace.
	MergeVars bool
	// FactCache, if not nil, keeps facts between runs. A run uses that of its first loaded play.
	FactCache *factcache.Cache
	// MissingHandlersWarn makes it a warning to notify a handler that there is not.
	MissingHandlersWarn bool
	// Defaults are keywords that the configuration sets, below the play's.
	Defaults Defaults
	// Actions finds an action by name. It may be nil.
	Actions func(name string) (action.ActionPlugin, bool)
	Router  Router
	// HasConnectors says that the Router knows connections of the program's own.
	HasConnectors bool
}

// Defaults is the keywords that a configuration can set.
type Defaults struct {
	NoLog, AnyErrorsFatal bool
	Timeout               time.Duration
	Become                bool
	// As has no Flags, since splitting BecomeFlags may fail.
	As          connection.Become
	BecomeFlags string
	// BecomeSameUser runs the method even to become the login.
	BecomeSameUser bool
	// Options has what is configured for each become method. As and BecomeFlags beat it.
	Options setting.Values
}

// A Router finds the way to hosts from connection keywords and variables. The
// loader supplies it, since the core knows no transport.
type Router interface {
	// Dialer returns the way to r.Host. It is nil if an enclosed run has none.
	Dialer(r Route) (connection.Dialer, error)
	// Connectors returns, by name, those of the program's own connections that some task may use for r.Host.
	Connectors(r Route) map[string]Connector
	// Login returns the user that d logs in as, or "" if that is not known.
	Login(d connection.Dialer) string
	// Implied returns what a pass over a task, on delegate unless that is empty,
	// sees of connection variables that nobody set.
	Implied(s *scope.Scope, k Keywords, delegate string) jinja.Vars
}

// Connector returns the Dialer for a host with these variables.
type Connector = func(host string, v action.Vars) (connection.Dialer, error)

// Route is what decides how a task reaches a host.
type Route struct {
	Host string
	// Given is the Dialer that the program gave the host, if any.
	Given connection.Dialer
	// Localhost is the inventory's way to the controller, if it has one.
	Localhost connection.Dialer
	// Listed returns the ansible_connection that the inventory gives the host, unevaluated, or nil. Few routes need it.
	Listed func() any
	// Enclosed, if not nil, returns the way to the controller of a run that must
	// make no Dialers of its own, and nil for any other run. See ability.Enclosure.
	Enclosed func() connection.Dialer
	// Keywords are evaluated in TaskVars. HostVars are those of Host, which may be a delegate.
	Keywords           Keywords
	TaskVars, HostVars *scope.Scope
}

// Role is one use of a role. Its layers include those of its dependencies and
// of the roles that need it.
type Role struct {
	// ShortName is Name without its collection.
	Name, ShortName string
	// Dependencies names the roles that it needs, directly or not.
	Dependencies []string
	// Key is equal for uses that count as the same: a host runs those once.
	Key string
	// Repeatable lets a host run the role again.
	Repeatable bool
	// Defaults, Vars and Params are seen by the role's tasks.
	Defaults, Vars, Params *value.Dict
	// PublicDefaults and PublicVars are what the rest of the play may see.
	PublicDefaults, PublicVars *value.Dict
}

// Inventory is the source of an inventory.
type Inventory struct {
	Sources  []string
	VarsDirs []VarsDir
	// Project serves plays that have none of their own.
	Project *Project
	// Reload reads the sources again.
	Reload func(ctx context.Context) (*hosts.Graph, error)
}

// String returns the inventory's sources.
func (i *Inventory) String() string { return fmt.Sprint(i.Sources) }

// VarsDir is the folder of an inventory or a playbook, for which vars plugins give variables. The
// usual plugin reads its group_vars and host_vars. It is safe for concurrent use.
type VarsDir interface {
	// Read returns what this folder's project's plugins have for dir, weakest first. c is the run's.
	Read(c jinja.Context, dir VarsDir, about Entities) ([]*value.Dict, error)
	// Version changes when a role brings more plugins to ctx's run.
	Version(ctx context.Context) int
}

// Entities are what variables are wanted for: groups, or else one host.
type Entities struct {
	// Groups are weakest first.
	Groups []string
	Host   string
	// Inventory calls read with the run's inventory, which changes with Version and not meanwhile.
	Inventory func(read func(*hosts.Graph))
	Version   int
}
