package executor

import (
	"iter"

	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
)

// delegatedVars is ansible_delegated_vars. Its one member, under the delegate's
// name, is the task's variables on that host, which are found only if they are read.
type delegatedVars struct {
	scope    *scope.Scope
	delegate string
}

func (d delegatedVars) Len() int { return 1 }

func (d delegatedVars) Get(key any) (any, bool) {
	if name, _ := key.(string); name != d.delegate {
		return nil, false
	}
	return d.vars(), true
}

func (d delegatedVars) All() iter.Seq2[any, any] {
	return func(yield func(any, any) bool) { yield(d.delegate, d.vars()) }
}

func (d delegatedVars) vars() any {
	// The scope has the delegate's ansible_host and its kin implied already.
	theirs, err := d.scope.On(d.delegate)
	if err != nil {
		return jinja.Broken{Err: err}
	}
	// As in Ansible, this one still names the host that the task runs for.
	own, _ := d.scope.Var("inventory_hostname")
	return jinja.Scoped{Vars: theirs.With(value.NewDict("inventory_hostname", own))}
}
