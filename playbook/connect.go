package playbook

import (
	"cmp"
	"fmt"
	"os/user"
	"strings"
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

// router works out one task's way to one host. A variable beats a keyword, which beats the configuration.
type router struct {
	*session
	*authored.Route
	keywords   keywords
	dir        string
	task, host evaluator
}

// connector returns the way to hosts for tasks that have these keywords. dir is the playbook's folder.
func (s *session) connector(k keywords, dir string) authored.Connect {
	return func(route *authored.Route) error {
		r := &router{session: s, Route: route, keywords: k, dir: dir}
		r.task.scope, r.host.scope = route.Task, route.Host
		dialer, err := r.dialer()
		if err == nil {
			route.Target.Dialer = dialer
			route.Target.Become, err = r.become()
		}
		return cmp.Or(r.task.err, r.host.err, err)
	}
}

// variable stores in dst the first of the named variables that is set.
func variable[T any](r *router, dst *T, names ...string) bool {
	for _, name := range names {
		if raw, ok := r.Host.Explicit(name); ok && set(&r.host, dst, name, raw) {
			return true
		}
	}
	return false
}

// setting is variable, or else the keyword.
func setting[T any](r *router, dst *T, keyword string, names ...string) bool {
	return variable(r, dst, names...) || inherited(&r.task, dst, r.keywords, keyword)
}

func (r *router) dialer() (connection.Dialer, error) {
	kind := cmp.Or(r.Config.Connection, "ssh")
	named := setting(r, &kind, "connection", "ansible_connection")
	if given := r.Target.Dialer; given != nil && (!named || !r.redirected(kind)) {
		return r.adjusted(given), nil
	}
	if own := r.Connections[kind]; own != nil {
		return own(r.Target.Host, action.Vars(r.Host.Handle()))
	}
	switch short(kind) {
	case "ssh", "smart", "paramiko", "paramiko_ssh":
		return r.ssh()
	case "local":
		return r.local(), nil
	}
	dialer, ok, err := containervars.Dialer(kind, func(name string) (text string, ok bool) {
		if name == "ansible_user" {
			return text, setting(r, &text, "remote_user", name)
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
func (r *router) redirected(kind string) bool {
	own, _ := action.Get[string](action.Vars(r.Host.Handle()), "hostvars", r.Target.Host, "ansible_connection")
	return short(kind) != short(own) && short(kind) != "ssh" && kind != "smart"
}

// adjusted applies the remote_user and port keywords to the program's Dialer, if it has such things.
func (r *router) adjusted(given connection.Dialer) connection.Dialer {
	d, ok := given.(ssh.Dialer)
	if !ok {
		return given
	}
	inherited(&r.task, &d.User, r.keywords, "remote_user")
	inherited(&r.task, &d.Port, r.keywords, "port")
	return d
}

func (r *router) local() connection.Dialer {
	if r.Localhost != nil {
		return r.Localhost
	}
	if r.dir == "" || !r.tree.OnDisk(r.dir) {
		return local.Dialer{}
	}
	return local.Dialer{Dir: r.dir}
}

func (r *router) ssh() (connection.Dialer, error) {
	c := r.Config
	d := ssh.Dialer{Host: r.Target.Host, User: c.RemoteUser, Port: c.RemotePort, Password: c.Password, ConnectTimeout: c.ConnectTimeout, Warn: r.Warn}
	variable(r, &d.Host, "ansible_ssh_host", "ansible_host")
	setting(r, &d.Port, "port", "ansible_ssh_port", "ansible_port")
	setting(r, &d.User, "remote_user", "ansible_ssh_user", "ansible_user")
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

func (r *router) become() (*connection.Become, error) {
	c := r.Config
	b, on := connection.Become{User: c.BecomeUser, Method: c.BecomeMethod, Password: c.BecomePassword, Exe: c.BecomeExe}, c.Become
	flags := c.BecomeFlags
	if given := r.Target.Become; given != nil {
		b, on = *given, true
		flags = ""
	}
	if setting(r, &on, "become", "ansible_become"); !on {
		return nil, nil
	}
	setting(r, &b.Method, "become_method", "ansible_become_method")
	b.Method = strings.TrimPrefix(short(cmp.Or(b.Method, "sudo")), "community.general.")
	own := "ansible_" + b.Method
	setting(r, &b.User, "become_user", own+"_user", "ansible_become_user")
	setting(r, &b.Exe, "become_exe", own+"_exe", "ansible_become_exe")
	variable(r, &b.Password, own+"_pass", "ansible_become_pass", "ansible_become_password")
	if setting(r, &flags, "become_flags", own+"_flags", "ansible_become_flags") || flags != "" {
		var err error
		if b.Flags, err = kv.Split(flags); err != nil {
			return nil, fmt.Errorf("become_flags: %w", err)
		}
	}
	if cmp.Or(b.User, "root") == r.login() {
		return nil, nil
	}
	return &b, nil
}

var localUser = sync.OnceValue(func() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return ""
})

// login returns the user that the connection logs in as, if that is known. Like
// Ansible, drover does not escalate to that same user.
func (r *router) login() string {
	switch d := r.Target.Dialer.(type) {
	case ssh.Dialer:
		return d.User
	case container.Dialer:
		return d.User
	case local.Dialer:
		return localUser()
	}
	return ""
}
