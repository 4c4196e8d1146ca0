package routes

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/container"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/value/decode"
)

// containerPlugins maps the names of connections, short and in full, to the plugins that they mean.
var containerPlugins = map[string]string{
	"docker": "docker", "community.docker.docker": "docker", "community.general.docker": "docker",
	"podman": "podman", "containers.podman.podman": "podman",
	"buildah": "buildah", "containers.podman.buildah": "buildah",
	"kubectl": "kubectl", "kubernetes.core.kubectl": "kubectl", "community.kubernetes.kubectl": "kubectl",
	"lxc": "lxc", "community.general.lxc": "lxc",
	"lxd": "lxd", "community.general.lxd": "lxd",
	"incus": "incus", "community.general.incus": "incus",
	"jail": "jail", "community.general.jail": "jail",
	"chroot": "chroot", "community.general.chroot": "chroot",
	"nsenter": "nsenter", "community.docker.nsenter": "nsenter",
	"machinectl": "machinectl", "setns": "setns",
}

// container returns the way into a container, by one of containerPlugins.
func (r *route) container(plugin string) container.Dialer {
	o := r.options(plugin)
	o.CheckRefused()
	if plugin == "nsenter" {
		return container.Dialer{Kind: container.Setns, Name: cmp.Or(o.text("nsenter_pid"), "1")}
	}
	d := container.Dialer{Kind: container.Kind(plugin), Name: o.address("remote_addr")}
	switch d.Kind {
	case container.Docker:
		o.engine(&d)
		// Ansible's plugin falls back on this variable, though its page does not list it.
		if d.User == "" {
			authored.Variable(o.Vars, &d.User, "ansible_ssh_user")
		}
		d.ExecFlags = slices.Concat(flag("workdir", o.text("working_dir")), o.privileged(), o.environment("extra_env"))
	case container.Podman:
		o.engine(&d)
		d.ExecFlags = slices.Concat(flag("workdir", o.text("working_directory")), o.privileged(), o.environment("extra_env_vars"))
		d.BecomeInside = o.escalation()
	case container.Buildah:
		o.engine(&d)
		d.ExecFlags = slices.Concat(flag("workingdir", o.text("working_directory")), o.environment("extra_env_vars"))
	case container.Kubectl:
		o.kubectl(&d)
	case container.LXD, container.Incus:
		o.lxd(&d)
	case container.Jail, container.Machinectl:
		d.User = o.text("remote_user")
	case container.Chroot:
		d.Exe = o.text("chroot_exe")
	case container.Setns:
		d.User = o.text("remote_user")
		d.LeaderOf = container.Kind(o.text("kind"))
	}
	return d
}

// flag returns "--name=value", or nothing if value is empty.
func flag(name, value string) []string {
	if value == "" {
		return nil
	}
	return []string{"--" + name + "=" + value}
}

// engine reads what docker, podman and buildah have in common.
func (o options) engine(d *container.Dialer) {
	d.User = o.text("remote_user")
	d.Exe = o.text(o.Plugin + "_executable")
	d.Flags = o.words(o.Plugin + "_extra_args")
}

func (o options) privileged() []string {
	if o.boolean("privileged", false) {
		return []string{"--privileged"}
	}
	return nil
}

// escalation returns the way in which all of podman's commands become root, or nil.
func (o options) escalation() *connection.Become {
	const name = "privilege_escalation_method"
	switch method := o.text(name); method {
	case "sudo", "su":
		return &connection.Become{Method: method}
	case "", "auto", "none":
	default:
		o.Fail(name, fmt.Errorf("%q is none of auto, sudo, su and none", method))
	}
	return nil
}

// environment returns the flags for a dictionary of variables.
func (o options) environment(name string) (flags []string) {
	for _, assignment := range o.assignments(name) {
		flags = append(flags, "--env="+assignment)
	}
	return flags
}

// assignments returns a dictionary as NAME=value, in an order that lets tasks share a login.
func (o options) assignments(name string) (list []string) {
	var env map[string]any
	authored.Option(o.Options, &env, name)
	for _, key := range slices.Sorted(maps.Keys(env)) {
		list = append(list, key+"="+decode.Text(env[key]))
	}
	return list
}

func (o options) lxd(d *container.Dialer) {
	instance, _, _ := strings.Cut(d.Name, ".") // An instance's name has no dots; a host's may.
	d.Name = cmp.Or(o.text("remote"), "local") + ":" + instance
	d.User = o.text("remote_user")
	project := o.text("project")
	// Unlike its lxd plugin, Ansible's incus plugin does not follow the client's current project.
	if d.Kind == container.Incus {
		project = cmp.Or(project, "default")
	}
	d.Flags = flag("project", project)
}
