package authored

import (
	"maps"
)

// Keyword is a keyword's name in a playbook.
type Keyword string

// The keywords of which a task gets the innermost that is set.
const (
	AnyErrorsFatal    Keyword = "any_errors_fatal"
	Become            Keyword = "become"
	BecomeExe         Keyword = "become_exe"
	BecomeFlags       Keyword = "become_flags"
	BecomeMethod      Keyword = "become_method"
	BecomeUser        Keyword = "become_user"
	CheckMode         Keyword = "check_mode"
	Connection        Keyword = "connection"
	DelegateFacts     Keyword = "delegate_facts"
	DelegateTo        Keyword = "delegate_to"
	Diff              Keyword = "diff"
	IgnoreErrors      Keyword = "ignore_errors"
	IgnoreUnreachable Keyword = "ignore_unreachable"
	NoLog             Keyword = "no_log"
	Notify            Keyword = "notify"
	Port              Keyword = "port"
	RemoteUser        Keyword = "remote_user"
	RunOnce           Keyword = "run_once"
	Throttle          Keyword = "throttle"
	Timeout           Keyword = "timeout"
)

// The keywords that belong to one task.
const (
	Async            Keyword = "async"
	Delay            Keyword = "delay"
	Extended         Keyword = "extended"
	ExtendedAllItems Keyword = "extended_allitems"
	IndexVar         Keyword = "index_var"
	LoopVar          Keyword = "loop_var"
	Parallel         Keyword = "parallel"
	Pause            Keyword = "pause"
	Poll             Keyword = "poll"
	Retries          Keyword = "retries"
)

// OwnKeywords lists the keywords that belong to one task.
var OwnKeywords = []Keyword{Async, Delay, Extended, ExtendedAllItems, IndexVar, LoopVar, Parallel, Pause, Poll, Retries}

// ConnectionKeywords lists the inherited keywords that only a [Router] reads.
var ConnectionKeywords = []Keyword{Connection, Port, RemoteUser}

// WayKeywords lists those that say how a host is reached, and as whom a task runs there.
var WayKeywords = []Keyword{Connection, Port, RemoteUser, Become, BecomeUser, BecomeMethod, BecomeExe, BecomeFlags}

// NullCancels reports whether a null cancels what is around the keyword. It does
// not for the two safeguards, nor for keywords that are not inherited.
func (k Keyword) NullCancels() bool {
	switch k {
	case AnyErrorsFatal, Become, BecomeExe, BecomeFlags, BecomeMethod, BecomeUser, Connection, DelegateFacts, DelegateTo,
		Diff, IgnoreErrors, IgnoreUnreachable, Notify, Port, RemoteUser, RunOnce, Throttle, Timeout:
		return true
	}
	return false
}

// Keywords has the canonical values of keywords, innermost first. A later value
// counts only if those before it are omitted.
type Keywords map[Keyword][]any

// Set gives a keyword its values, if there are any.
func (all *Keywords) Set(k Keyword, values ...any) {
	if len(values) == 0 {
		return
	}
	if *all == nil {
		*all = Keywords{}
	}
	(*all)[k] = values
}

// Without returns a copy that lacks a keyword.
func (all Keywords) Without(k Keyword) Keywords {
	rest := maps.Clone(all)
	delete(rest, k)
	return rest
}
