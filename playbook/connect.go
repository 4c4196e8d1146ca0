package playbook

import (
	"cmp"
	"fmt"
	"os/user"
	"sync"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/container"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/connection/ssh"
	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/format/kv"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/playbook/internal/containervars"
)

// router finds the way to hosts for the tasks of a playbook in dir.
type router struct {
	*session
	dir string
}

// route is one task's way to one host, while it is worked out. A variable beats a
// keyword, which beats the configuration.
type route struct {
	router
	authored.Route
	keywords, vars authored.Evaluator
}

// Dialer implements authored.Router.
func (rt router) Dialer(to authored.Route) (connection.Dialer, error) {
	r := &route{router: rt, Route: to}
	r.keywords = authored.Evaluator{Scope: to.TaskVars, Keywords: to.Keywords}
	r.vars = authored.Evaluator{Scope: to.HostVars}
	dialer, err := r.dialer()
	return dialer, cmp.Or(r.keywords.Err, r.vars.Err, err)
}

// variable stores in dst the first of the named variables that is set.
func variable[T any](r *route, dst *T, names ...string) bool {
	return authored.Variable(&r.vars, dst, names...)
}

// setting is variable, or else the keyword.
func setting[T any](r *route, dst *T, k authored.Keyword, names ...string) bool {
	return variable(r, dst, names...) || authored.Get(&r.keywords, dst, k)
}

func (r *route) dialer() (connection.Dialer, error) {
	kind := cmp.Or(r.Config.Connection, "ssh")
	named := setting(r, &kind, authored.Connection, "ansible_connection")
	if given := r.Given; given != nil && (!named || !r.redirected(kind)) {
		return r.adjusted(given), nil
	}
	if own := r.Connections[kind]; own != nil {
		return own(r.Host, action.Vars(r.HostVars.Handle()))
	}
	switch short(kind) {
	case "ssh", "smart", "paramiko", "paramiko_ssh":
		return r.ssh()
	case "local":
		return r.local(), nil
	}
	dialer, ok, err := containervars.Dialer(kind, func(name string) (text string, ok bool) {
		if name == "ansible_user" {
			return text, setting(r, &text, authored.RemoteUser, name)
		}
		return text, variable(r, &text, name)
	})
	if !ok {
		err = fmt.Errorf("the connection plugin '%s' was not found", kind)
	}
	return dialer, err
}

// redirected reports whether the play asks for another kind of connection than
// the host's own, for which the program's Dialer stands.
func (r *route) redirected(kind string) bool {
	own, _ := action.Get[string](action.Vars(r.HostVars.Handle()), "hostvars", r.Host, "ansible_connection")
	return short(kind) != short(own) && short(kind) != "ssh" && kind != "smart"
}

// adjusted applies the remote_user and port keywords to the program's Dialer, if it has such things.
func (r *route) adjusted(given connection.Dialer) connection.Dialer {
	d, ok := given.(ssh.Dialer)
	if !ok {
		return given
	}
	authored.Get(&r.keywords, &d.User, authored.RemoteUser)
	authored.Get(&r.keywords, &d.Port, authored.Port)
	return d
}

func (r *route) local() connection.Dialer {
	if r.Localhost != nil {
		return r.Localhost
	}
	if r.dir == "" || !r.tree.OnDisk(r.dir) {
		return local.Dialer{}
	}
	return local.Dialer{Dir: r.dir}
}

func (r *route) ssh() (connection.Dialer, error) {
	c := r.Config
	d := ssh.Dialer{Host: r.Host, User: c.RemoteUser, Port: c.RemotePort, Password: c.Password, ConnectTimeout: c.ConnectTimeout, Warn: r.Warn}
	variable(r, &d.Host, "ansible_ssh_host", "ansible_host")
	setting(r, &d.Port, authored.Port, "ansible_ssh_port", "ansible_port")
	setting(r, &d.User, authored.RemoteUser, "ansible_ssh_user", "ansible_user")
	variable(r, &d.Password, "ansible_ssh_password", "ansible_ssh_pass", "ansible_password")
	variable(r, &d.Passphrase, "ansible_ssh_private_key_passphrase", "ansible_private_key_passphrase")
	if timeout := time.Duration(0); variable(r, &timeout, "ansible_ssh_timeout", "ansible_timeout") {
		d.ConnectTimeout = timeout
	}
	if variable(r, &c.PrivateKeyFile, "ansible_ssh_private_key_file", "ansible_private_key_file"); c.PrivateKeyFile != "" {
		d.KeyFiles = []string{files.ExpandHome(c.PrivateKeyFile)}
	}
	if key := ""; variable(r, &key, "ansible_ssh_private_key", "ansible_private_key") {
		d.Keys = [][]byte{[]byte(key)}
	}
	checking := !c.InsecureIgnoreHostKeys
	if variable(r, &checking, "ansible_ssh_host_key_checking", "ansible_host_key_checking"); !checking {
		d.Options = []string{"StrictHostKeyChecking=no"}
	}
	variable(r, &c.SSHArgs, "ansible_ssh_args")
	variable(r, &c.SSHCommonArgs, "ansible_ssh_common_args")
	variable(r, &c.SSHExtraArgs, "ansible_ssh_extra_args")
	var err error
	if d.Args, err = kv.Split(c.SSHArgs + " " + c.SSHCommonArgs + " " + c.SSHExtraArgs); err != nil {
		return nil, fmt.Errorf("the ssh arguments: %w", err)
	}
	return d, nil
}

var localUser = sync.OnceValue(func() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return ""
})

// Login implements authored.Router.
func (router) Login(dialer connection.Dialer) string {
	switch d := dialer.(type) {
	case ssh.Dialer:
		return d.User
	case container.Dialer:
		return d.User
	case local.Dialer:
		return localUser()
	}
	return ""
}
