package hostname

import (
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/drover/drover/action/builtin/internal/hostfacts"
	"github.com/drover/drover/action/builtin/internal/system"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/ability"
)

// programs is the [ability.Hostnames] of a target with a POSIX shell. Each method takes one round trip.
type programs struct{ conn connection.Connection }

const readScript = `if [ -d /run/systemd/system ] && has hostnamectl; then
	ask plain hostnamectl --transient status || stop
	_current=$_found
	ask plain hostnamectl --static status || stop
	say permanent; printf %s "$_found"
	say current; printf %s "$_current"
fi
say distribution; grep -hs '^ID=' /etc/os-release /usr/lib/os-release
! grep -qs ' /etc/hostname ' /proc/self/mountinfo || say mounted`

// ReadHostnames implements [ability.Hostnames].
func (p programs) ReadHostnames(ctx context.Context) (ability.HostnameState, error) {
	said, err := system.Program{Conn: p.conn, Action: "hostname", Name: "grep"}.Run(ctx, "", readScript)
	firstID, _, _ := strings.Cut(said.Text("distribution"), "\n")
	return ability.HostnameState{
		Systemd:       said.Has("current"),
		Current:       said.Text("current"),
		Permanent:     said.Text("permanent"),
		Distribution:  strings.Trim(strings.TrimPrefix(firstID, "ID="), `"'`),
		FileIsMounted: said.Has("mounted"),
	}, err
}

// These give the name $1. The permanent name usually becomes the current one by itself.
const (
	setCurrent   = `plain hostnamectl --transient -- set-hostname "$1" || stop` + "\n"
	setPermanent = `plain hostnamectl --pretty --static -- set-hostname "$1" || stop` + "\n"
	unlessSet    = `[ "$(plain hostnamectl --transient status)" = "$1" ] || `
)

// surelyValid matches names that every version of systemd takes as they are.
var surelyValid = regexp.MustCompile(`^[[:alnum:]]+((-+|\.)[[:alnum:]]+)*$`)

// SetHostname implements [ability.Hostnames].
func (p programs) SetHostname(ctx context.Context, name string, permanent bool) error {
	text := setCurrent
	if permanent {
		text = setPermanent + unlessSet + setCurrent
	}
	// hostnamectl rejects a bad current name, but makes another of a bad permanent one.
	if permanent && !surelyValid.MatchString(name) {
		text = setCurrent + text
	}
	_, err := system.Program{Conn: p.conn, Action: "hostname", Name: "hostnamectl"}.Run(ctx, "", text, name)
	return err
}

// SetKernelHostname implements [ability.Hostnames].
func (p programs) SetKernelHostname(ctx context.Context, name string) error {
	_, err := system.Program{Conn: p.conn, Action: "hostname", Name: "hostname"}.Run(ctx, "", `plain hostname -- "$1" || stop`, name)
	return err
}

// resolverTimeout is the default gather_timeout.
const resolverTimeout = 10 * time.Second

// ResolveHostname implements [ability.Hostnames].
func (p programs) ResolveHostname(ctx context.Context) (string, error) {
	wanted := hostfacts.Options{Subsets: []string{"!all", "!min", "platform"}, Timeout: resolverTimeout, Resolve: true}
	facts, _, err := hostfacts.Gather(ctx, p.conn, wanted)
	name, _ := facts["fqdn"].(string)
	return name, err
}
