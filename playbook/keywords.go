package playbook

import (
	"context"
	"slices"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

// keywordReader puts the keywords of one entry in a task and its source. Nothing is
// inherited here: the engine does that, for Go and playbooks alike.
type keywordReader struct {
	fields *fields
	task   *executor.Task
	source *authored.Task
}

// literally returns an evaluator of one keyword's value, which holds no template.
func literally(k authored.Keyword, v any) *authored.Evaluator {
	return &authored.Evaluator{Scope: scope.New(context.Background(), &scope.Task{}), Keywords: authored.Keywords{k: {v}}}
}

// literal stores a keyword's value in field, and reports whether it has. A template is
// left to the run, with fallback for when it gives nothing. So is a value that does not
// fit, since Ansible fails only a task that gets to it.
func literal[T any](r keywordReader, field *T, k authored.Keyword, fallback ...any) bool {
	node := r.fields.get(string(k))
	if node == nil || node.IsNull() && !k.NullCancels() {
		return false
	}
	v := node.Value()
	var typed T
	if !deferred(v) {
		e := literally(k, v)
		authored.Get(e, &typed, k)
		if e.Err == nil {
			*field = typed
			return true
		}
	}
	*field = typed
	r.source.Keywords.Set(k, append([]any{v}, fallback...)...)
	return false
}

// readFlag is literal for an inherited keyword whose field cannot tell false from unset.
func (r keywordReader) readFlag(field *bool, k authored.Keyword) {
	if literal(r, field, k) && !*field {
		r.source.Cleared = append(r.source.Cleared, k)
	}
}

// readLimit is readFlag for a limit. One that is not positive is none.
func readLimit[T int | time.Duration](r keywordReader, field *T, k authored.Keyword) {
	if literal(r, field, k) && *field <= 0 {
		*field = 0
		r.source.Cleared = append(r.source.Cleared, k)
	}
}

func (r keywordReader) readSwitch(field *executor.Switch, k authored.Keyword) {
	var on bool
	if !literal(r, &on, k) {
		return
	}
	*field = executor.Off
	if on {
		*field = executor.On
	}
}

// readInherited reads the keywords that reach every task inside the entry.
func (r keywordReader) readInherited() {
	t := r.task
	r.readFlag(&t.AnyErrorsFatal, authored.AnyErrorsFatal)
	r.readFlag(&t.DelegateFacts, authored.DelegateFacts)
	r.readFlag(&t.IgnoreErrors, authored.IgnoreErrors)
	r.readFlag(&t.IgnoreUnreachable, authored.IgnoreUnreachable)
	r.readFlag(&t.NoLog, authored.NoLog)
	r.readFlag(&t.RunOnce, authored.RunOnce)
	readLimit(r, &t.Throttle, authored.Throttle)
	readLimit(r, &t.Timeout, authored.Timeout)
	r.readSwitch(&t.Check, authored.CheckMode)
	r.readSwitch(&t.Diff, authored.Diff)
	var notify any
	if literal(r, &notify, authored.Notify) {
		t.Notify = authored.Texts(notify) // An empty list that is not nil cancels an outer one.
	}
	// These have no field: only the router reads them.
	for _, k := range authored.ConnectionKeywords {
		if node := r.fields.get(string(k)); node != nil {
			r.source.Keywords.Set(k, node.Value())
		}
	}
	r.readDelegate()
	r.readBecome()
	r.readEnvironment()
}

func (r keywordReader) readDelegate() {
	node := r.fields.get(string(authored.DelegateTo))
	if node == nil {
		return
	}
	name, isName := node.Value().(string)
	switch {
	case node.IsNull(), isName && name == "":
		r.source.Cleared = append(r.source.Cleared, authored.DelegateTo)
	case isName:
		r.task.DelegateTo = name
	default:
		r.task.DelegateTo = delegate{template{node.Value()}}
	}
}

// delegate is a delegate_to that is a template.
type delegate struct{ template }

func (d delegate) Eval(v action.Vars) (any, error) {
	to, err := d.template.Eval(v)
	if to == nil {
		return "", err // which fails, rather than running the task on the wrong host
	}
	return to, err
}

func (r keywordReader) readBecome() {
	as := &r.source.As
	r.readBecomePart(&as.User, authored.BecomeUser)
	r.readBecomePart(&as.Method, authored.BecomeMethod)
	r.readBecomePart(&as.Exe, authored.BecomeExe)
	r.readBecomeFlags(as)
	var on bool
	isLiteral := literal(r, &on, authored.Become)
	switch {
	case isLiteral && !on:
		r.task.AsLogin = true
	case isLiteral, len(r.source.Keywords[authored.Become]) > 0:
		// A template may come out as true, which whoever looks at the field should assume.
		r.task.Become = new(*as)
		r.source.Become = r.task.Become
	}
}

// readBecomePart leaves an empty or null part in the source, where it can cancel an outer one.
func (r keywordReader) readBecomePart(part *string, k authored.Keyword) {
	if literal(r, part, k) && *part == "" {
		r.source.Keywords.Set(k, r.fields.get(string(k)).Value())
	}
}

func (r keywordReader) readBecomeFlags(as *connection.Become) {
	var text string
	r.readBecomePart(&text, authored.BecomeFlags)
	if text == "" {
		return
	}
	flags, err := authored.SplitFlags(text)
	if err != nil || flags == nil {
		r.source.Keywords.Set(authored.BecomeFlags, text) // for the task that needs them to fail on
		return
	}
	as.Flags = flags
}

// readEnvironment puts the mappings in Env, as far as no template that gives a whole one lies over them.
func (r keywordReader) readEnvironment() {
	for _, layer := range decode.Items(r.fields.get("environment").Value()) {
		members, isMapping := layer.(*value.Dict)
		switch {
		case isMapping && r.task.Env == nil:
			r.task.Env = value.Map(members)
		case isMapping:
			authored.Overlay(r.task.Env, value.Map(members))
		default:
			r.source.Environment = append(r.source.Environment, r.task.Env, layer)
			r.task.Env = nil
		}
	}
}

// hasInherited reports whether an entry has a keyword that readInherited reads.
func hasInherited(f *fields) bool {
	others := []string{"name", "vars", "tags", "when", "collections", "module_defaults", "debugger"}
	for name := range f.known {
		if (name == "notify" || slices.Contains(roleKeywords, name)) && !slices.Contains(others, name) {
			return true
		}
	}
	return false
}

// The defaults of a playbook's retries and jobs.
const (
	defaultDelay = 5 * time.Second
	defaultPoll  = 15 * time.Second
)

// readRetry reads retries and delay for a task with that until, which may be nil.
func (r keywordReader) readRetry(until action.Condition) {
	retry := &executor.Retry{Until: until, Delay: defaultDelay}
	if until != nil {
		// Without until, Ansible retries only if retries is written.
		retry.Retries = authored.DefaultRetries
	}
	literal(r, &retry.Retries, authored.Retries, retry.Retries)
	if retry.Retries > 0 || len(r.source.Keywords[authored.Retries]) > 0 {
		literal(r, &retry.Delay, authored.Delay, defaultDelay.Seconds())
		r.task.Retry = retry
	}
}

func (r keywordReader) readAsync() {
	async := &executor.Async{Poll: defaultPoll}
	literal(r, &async.Limit, authored.Async)
	if async.Limit > 0 || len(r.source.Keywords[authored.Async]) > 0 {
		literal(r, &async.Poll, authored.Poll, defaultPoll.Seconds())
		r.task.Async = async
	}
}
