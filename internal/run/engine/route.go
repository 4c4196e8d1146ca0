package engine

import (
	"cmp"
	"fmt"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/hosts"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/safety/credential"
)

// route returns the way to a host for the turn's task, whose variables are s. A
// delegate is reached with its own variables. The target's Dialer may be nil.
func (t *turn) route(task *scope.Task, name string, s *scope.Scope, become *connection.Become) (connection.Target, error) {
	r := t.batch.run
	h := r.inventory.delegate(name)
	target := connection.Target{Host: h.name, Dialer: r.inventory.dialer(h)}
	theirs := s
	var err error
	if h != t.member.host {
		theirs, err = task.Delegate(name, s)
		if err != nil {
			return target, err
		}
	}
	source := t.step.source
	if project := source.Project; project != nil {
		target.Dialer, err = project.Router.Dialer(authored.Route{
			Host: h.name, Given: target.Dialer, Localhost: r.inventory.localhost, Keywords: source.Keywords, TaskVars: s, HostVars: theirs,
			Listed: t.batch.play.listedConnection(h), Enclosed: func() connection.Dialer { return t.enclosed(s) },
		})
		if err != nil {
			return target, err
		}
		r.inventory.enclosure.note(target.Dialer)
	} else if target.Dialer == nil && hosts.IsLocalhost(h.name) {
		target.Dialer = r.inventory.enclosure.reach()
	}
	target.Become, err = source.BecomeOn(s, theirs, become)
	t.followCallers(&target, true)
	r.secrets.Add(credential.Of(target)...)
	return target, err
}

// listedConnection returns authored.Route.Listed for h.
func (p *play) listedConnection(h *host) func() any {
	return func() any {
		listed, _ := p.run.inventory.static(h, p.source.VarsDir).layers.Var("ansible_connection")
		return listed
	}
}

// binder returns Job.Bind for a job whose variables are own.
func (t *turn) binder(own *scope.Scope) func(string, action.Vars, *connection.Become) (connection.Binding, error) {
	return func(name string, v action.Vars, become *connection.Become) (connection.Binding, error) {
		s := scope.Of(v)
		way, amended := s.Reaches()
		sameHost := way != nil && way.Target.Host == name
		if sameHost && !amended && way.Target.Become == become {
			t.batch.run.secrets.Add(credential.Of(way.Target)...)
			return t.lease(way.Target)
		}
		target, err := t.route(own.Task(), name, s, become)
		if err != nil {
			return nil, err
		}
		// A wrapper's Bind has asked for another way than the interceptors saw. What they
		// chose themselves, and it has left alone, still beats the host's variables.
		if sameHost && way.OwnDialer {
			target.Dialer = way.Target.Dialer
		}
		if sameHost && way.OwnBecome && sameUser(way.Target.Become, become) {
			target.Become = become
		}
		if sameHost {
			t.batch.run.secrets.Add(credential.Of(target)...)
		}
		return t.lease(target)
	}
}

// sameUser reports whether a and b become the same user, or both stand for the login.
func sameUser(a, b *connection.Become) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.User == b.User
}

func (t *turn) lease(target connection.Target) (connection.Binding, error) {
	if target.Dialer == nil {
		if found := t.batch.run.inventory.enclosure.found.Load(); found != nil {
			return nil, scope.Mistake((*found).RefuseHost(target.Host))
		}
		return nil, fmt.Errorf("host %q has no Dialer: give it one in the inventory (for localhost, Inventory.Localhost) or when it is added", target.Host)
	}
	// Like Ansible, a project's task does not escalate to the user that it logs in as.
	if project := t.step.source.Project; project != nil && target.Become != nil && !project.Defaults.BecomeSameUser {
		if cmp.Or(target.Become.User, "root") == project.Router.Login(target.Dialer) {
			target.Become = nil
		}
	}
	return t.batch.run.Connections.Bind(target), nil
}
