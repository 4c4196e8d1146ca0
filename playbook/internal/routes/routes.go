// Package routes finds the way to a host from Ansible's connection variables, its
// connection keywords and the configuration, of which each beats the next.
package routes

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/container"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/connection/ssh"
	"github.com/drover/drover/internal/run/ability"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/plugins"
	"github.com/drover/drover/internal/run/setting"
	"github.com/drover/drover/internal/value/decode"
)

// Router implements authored.Router. It is safe for concurrent use, and its fields must not change.
type Router struct {
	Defaults Defaults
	// Own has the program's connections by name. They replace builtin ones.
	Own map[string]Connector
	// Dir is where a local connection runs its commands. Empty means the working directory.
	Dir string
	// Warn, which may be nil, is given to SSH connections.
	Warn func(msg string)
}

// Connector returns the Dialer for a host with these variables.
type Connector = authored.Connector

// Defaults is what the configuration says about connections.
type Defaults struct {
	Connection string
	Options    setting.Values `secret:"true"`
}

// Kind returns the name of the connection for a host that names none.
func (d Defaults) Kind() string { return cmp.Or(d.Connection, "ssh") }

// SSH returns the configured value of one of the ssh plugin's options, or "".
func (d Defaults) SSH(option string) string { return d.Options["ssh"][option] }

// TimeoutSeconds returns the time allowed for logging in, as a playbook sees it.
func (d Defaults) TimeoutSeconds() int {
	const ansibleDefault = 10
	timeout, err := decode.Seconds(d.SSH("timeout"))
	if err != nil {
		return ansibleDefault
	}
	return int(timeout.Seconds())
}

// route is one task's way to one host, while it is worked out.
type route struct {
	authored.Route
	router *Router
	// Each of these keeps its first error, which Dialer reports.
	keywords, vars authored.Evaluator
}

// Dialer implements authored.Router.
func (rt *Router) Dialer(to authored.Route) (connection.Dialer, error) {
	r := &route{Route: to, router: rt}
	r.keywords = authored.Evaluator{Scope: to.TaskVars, Keywords: to.Keywords}
	r.vars = authored.Evaluator{Scope: to.HostVars}
	dialer, err := r.dialer()
	return dialer, cmp.Or(r.keywords.Err, r.vars.Err, err)
}

func (r *route) dialer() (connection.Dialer, error) {
	kind := r.router.Defaults.Kind()
	named := authored.Variable(&r.vars, &kind, "ansible_connection") || authored.Get(&r.keywords, &kind, authored.Connection)
	if r.Given != nil && (!named || !r.redirected(kind)) {
		return r.adjusted(r.Given), nil
	}
	if own := r.router.Own[kind]; own != nil {
		return own(r.Host, action.Vars(r.HostVars.Handle()))
	}
	if err := r.checkShell(); err != nil {
		return nil, err
	}
	if controller := r.enclosed(); controller != nil {
		if plugins.Short(kind) == "local" {
			return controller, nil
		}
		return nil, nil
	}
	if dialer := direct[plugins.Short(kind)]; dialer != nil {
		return dialer(r), nil
	}
	plugin, known := containerPlugins[plugins.Short(kind)]
	if !known {
		return nil, notFound(kind)
	}
	return r.container(plugin), nil
}

// CheckBuiltin returns the error of a route by a kind of connection that drover lacks, or nil if it has that kind.
func CheckBuiltin(kind string) error {
	name := plugins.Short(kind)
	if direct[name] == nil && containerPlugins[name] == "" {
		return notFound(kind)
	}
	return nil
}

// direct has the builtin connections that enter no container.
var direct = map[string]func(*route) connection.Dialer{
	"ssh":          func(r *route) connection.Dialer { return r.ssh() },
	"smart":        func(r *route) connection.Dialer { return r.ssh() },
	"paramiko":     func(r *route) connection.Dialer { return r.paramiko() },
	"paramiko_ssh": func(r *route) connection.Dialer { return r.paramiko() },
	"local":        (*route).local,
}

func notFound(kind string) error {
	return fmt.Errorf("the connection plugin '%s' was not found. One in Python does not run in drover; the program can supply it in Go", kind)
}

func (r *route) enclosed() connection.Dialer {
	if r.Enclosed == nil {
		return nil
	}
	return r.Enclosed()
}

// Connectors implements authored.Router. A name that cannot be evaluated is passed over.
func (rt *Router) Connectors(to authored.Route) map[string]Connector {
	if len(rt.Own) == 0 {
		return nil
	}
	var byVariable, byKeyword string
	authored.Variable(&authored.Evaluator{Scope: to.HostVars}, &byVariable, "ansible_connection")
	authored.Get(&authored.Evaluator{Scope: to.TaskVars, Keywords: to.Keywords}, &byKeyword, authored.Connection)
	// This task's variables and keywords may hide how other tasks reach the host.
	byInventory := listedKind(to)
	found := map[string]Connector{}
	for _, kind := range []string{cmp.Or(byVariable, byKeyword), cmp.Or(byInventory, rt.Defaults.Kind())} {
		if own := rt.Own[kind]; own != nil {
			found[kind] = own
		}
	}
	return found
}

// listedKind returns the name of the connection that the inventory gives the host, or "".
func listedKind(to authored.Route) string {
	listed, _ := to.HostVars.Resolve(to.Listed())
	kind, _ := listed.(string)
	return kind
}

// redirected reports whether the play asks for another kind of connection than
// the host's own, for which the program's Dialer stands.
func (r *route) redirected(kind string) bool {
	// An enclosure stands in for the host that the inventory describes, so even an
	// extra variable or a fact, which hostvars has too, leads from it to the controller.
	if _, encloses := r.Given.(ability.Enclosure); encloses && plugins.Short(kind) == "local" {
		return plugins.Short(listedKind(r.Route)) != "local"
	}
	own, _ := action.Get[string](action.Vars(r.HostVars.Handle()), "hostvars", r.Host, "ansible_connection")
	return plugins.Short(kind) != plugins.Short(own) && plugins.Short(kind) != "ssh" && kind != "smart"
}

// checkShell refuses a host that has no POSIX shell. The login's own may be any of
// Ansible's other kinds, since it only starts /bin/sh.
func (r *route) checkShell() error {
	var kind string
	authored.Variable(&r.vars, &kind, "ansible_shell_type")
	switch kind[strings.LastIndex(kind, ".")+1:] {
	case "", "sh", "csh", "fish":
		return nil
	}
	return fmt.Errorf("ansible_shell_type %q is not supported: drover needs a host with /bin/sh", kind)
}

// adjusted applies the remote_user and port keywords to the program's Dialer, if it has such things.
func (r *route) adjusted(given connection.Dialer) connection.Dialer {
	switch d := byValue(given).(type) {
	case ssh.Dialer:
		authored.Get(&r.keywords, &d.User, authored.RemoteUser)
		authored.Get(&r.keywords, &d.Port, authored.Port)
		return d
	case container.Dialer:
		if setting.Connections[string(d.Kind)].Find("remote_user") != nil {
			authored.Get(&r.keywords, &d.User, authored.RemoteUser)
		}
		return d
	}
	return given
}

// byValue returns what d points to, if that is a Dialer which keywords adjust.
func byValue(d connection.Dialer) connection.Dialer {
	if p, ok := d.(*ssh.Dialer); ok && p != nil {
		return *p
	}
	if p, ok := d.(*container.Dialer); ok && p != nil {
		return *p
	}
	return d
}

func (r *route) local() connection.Dialer {
	if r.Localhost != nil {
		return r.Localhost
	}
	return local.Dialer{Dir: r.router.Dir}
}
