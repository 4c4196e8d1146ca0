package container

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/posix/quote"
)

// A Kind is a way to enter a container.
type Kind string

// The Kinds, each with the command that it runs.
const (
	Docker     Kind = "docker"     // docker exec -i NAME
	Podman     Kind = "podman"     // podman exec -i NAME
	Kubectl    Kind = "kubectl"    // kubectl exec -i NAME --
	Buildah    Kind = "buildah"    // buildah run -- NAME
	LXC        Kind = "lxc"        // lxc-attach --clear-env -n NAME --
	LXD        Kind = "lxd"        // lxc exec --mode=non-interactive NAME --
	Incus      Kind = "incus"      // incus exec --mode=non-interactive NAME --
	Machinectl Kind = "machinectl" // nsenter, into the machine's leader
	Setns      Kind = "setns"      // nsenter --all --root --wd --target NAME --
	Jail       Kind = "jail"       // jexec NAME
	Chroot     Kind = "chroot"     // chroot NAME
)

// A tool is the shape of a command line: exe [Flags] verb [user] [ExecFlags] lead NAME trail.
type tool struct {
	exe, verb, userFlag, lead, trail string
}

var tools = map[Kind]tool{
	Docker:  {exe: "docker", verb: "exec -i", userFlag: "--user"},
	Podman:  {exe: "podman", verb: "exec -i", userFlag: "--user"},
	Kubectl: {exe: "kubectl", verb: "exec -i", trail: "--"},
	Buildah: {exe: "buildah", verb: "run", userFlag: "--user", lead: "--"},
	LXC:     {exe: "lxc-attach", verb: "--clear-env", lead: "-n", trail: "--"},
	LXD:     {exe: "lxc", verb: "exec --mode=non-interactive", trail: "--"},
	Incus:   {exe: "incus", verb: "exec --mode=non-interactive", trail: "--"},
	Setns:   {exe: "nsenter", verb: "--all --root --wd", lead: "--target", trail: "--"},
	Jail:    {exe: "jexec", userFlag: "-U"},
	Chroot:  {exe: "chroot"},
}

// leaderQueries print the first process of the container named $1.
var leaderQueries = map[Kind]string{
	Docker:     `docker inspect --format '{{.State.Pid}}' "$1"`,
	Podman:     `podman inspect --format '{{.State.Pid}}' "$1"`,
	LXC:        `lxc-info -H -p -n "$1"`,
	LXD:        `lxc info "$1" | sed -n 's/^P[Ii][Dd]: *//p'`,
	Machinectl: `machinectl show --property=Leader --value "$1"`,
}

// prefix returns the command that runs its further arguments inside, and whether that sees to User.
func (d Dialer) prefix() (argv []string, switchesUser bool, _ error) {
	if d.Kind == Machinectl { // "machinectl shell" forces a terminal, which is no channel for data.
		d.Kind, d.LeaderOf = Setns, Machinectl
	}
	if err := d.validate(); err != nil {
		return nil, false, err
	}
	t := tools[d.Kind]
	argv = slices.Concat([]string{cmp.Or(d.Exe, t.exe)}, d.Flags, strings.Fields(t.verb))
	if switchesUser = d.User != "" && t.userFlag != ""; switchesUser {
		argv = append(argv, t.userFlag, d.User)
	}
	argv = slices.Concat(argv, d.ExecFlags, strings.Fields(t.lead))
	if d.LeaderOf == "" {
		return slices.Concat(argv, []string{d.Name}, strings.Fields(t.trail)), switchesUser, nil
	}
	script := "pid=$(" + leaderQueries[d.LeaderOf] + `) || exit; ` +
		`[ "${pid:-0}" != 0 ] || { printf '%s is not running\n' "$1" >&2; exit 1; }; ` +
		"shift; exec " + quote.Words(argv...) + ` "$pid" -- "$@"`
	return []string{"/bin/sh", "-c", script, "drover", d.Name}, false, nil
}

func (d Dialer) validate() error {
	switch {
	case tools[d.Kind].exe == "":
		return fmt.Errorf("unknown kind of container %q", d.Kind)
	case d.Name == "":
		return errors.New("the container has no name")
	case d.Name[0] == '-':
		return fmt.Errorf("the name %q would be taken for a flag", d.Name)
	case d.LeaderOf != "" && (d.Kind != Setns || leaderQueries[d.LeaderOf] == ""):
		return fmt.Errorf("%s cannot find a container's process through %q", d.Kind, d.LeaderOf)
	}
	return nil
}
