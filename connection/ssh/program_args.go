package ssh

import (
	"fmt"
	"math"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/connection/ssh/internal/sshconfig"
)

// checkForProgram refuses what cannot be told to another process.
func (d Dialer) checkForProgram() error {
	for _, field := range []struct {
		name  string
		isSet bool
	}{
		{"Challenge", d.Challenge != nil}, {"Keys", len(d.Keys) > 0}, {"Signers", len(d.Signers) > 0},
		{"HostKeys", len(d.HostKeys) > 0}, {"Via", d.Via != nil}, {"Net", d.Net != nil},
	} {
		if field.isSet {
			return fmt.Errorf("the ssh dialer's %s cannot be used with its Program, %s", field.name, d.Program)
		}
	}
	if _, host := d.account(); host == "" || host[0] == '-' {
		return fmt.Errorf("%q is not a host's name", d.Host)
	}
	if strings.ContainsAny(d.Password+d.Passphrase, "\r\n") {
		return fmt.Errorf("%s takes no password or passphrase of several lines", d.Program)
	}
	return nil
}

// A commandLine is how the user's ssh is run. Of several values for an option, it takes the first.
type commandLine struct {
	program, host       string
	ofMaster, ofSession []string // they beat the user's
	flags               []string
}

// command ends in the host and the remote command, which is where scripts that wrap ssh look for them.
func (l commandLine) command(first []string, terminal, remote string) *exec.Cmd {
	return exec.Command(l.program, slices.Concat(first, l.flags, []string{terminal, l.host, remote})...)
}

func (d Dialer) commandLine() commandLine {
	user, host := d.account()
	l := commandLine{
		program: d.Program, host: host,
		// A master that lingered would keep a reset from logging in again.
		ofMaster:  options("ControlMaster=auto", "ControlPersist=no"),
		ofSession: options("ControlMaster=no", "ClearAllForwardings=yes", "PermitLocalCommand=no", "BatchMode=yes"),
	}
	if user != "" {
		l.flags = []string{"-l", user}
	}
	l.flags = slices.Concat(l.flags, options(d.ownOptions()...), options(d.Options...), d.Args, options(d.defaultOptions()...))
	if d.ConfigFile != "" {
		l.flags = append(l.flags, "-F", d.ConfigFile) // Of these, it takes the last.
	}
	return l
}

// ownOptions returns the settings that d's fields make.
func (d Dialer) ownOptions() (own []string) {
	add := func(isSet bool, option string) {
		if isSet {
			own = append(own, option)
		}
	}
	for _, path := range d.KeyFiles {
		own = append(own, "IdentityFile="+quotePath(path))
	}
	add(d.Port != 0, "Port="+strconv.Itoa(d.Port))
	add(d.KnownHostsFile != "", "UserKnownHostsFile="+quotePath(d.KnownHostsFile))
	add(d.ForwardAgent, "ForwardAgent=yes")
	add(d.ConnectTimeout != 0, "ConnectTimeout="+seconds(d.ConnectTimeout))
	add(d.KeepAlive != 0, "ServerAliveInterval="+seconds(d.KeepAlive))
	add(d.KeepAliveMisses != 0, "ServerAliveCountMax="+strconv.Itoa(d.KeepAliveMisses))
	return own
}

// defaultOptions returns those that yield to Options and Args.
func (d Dialer) defaultOptions() []string {
	defaults := []string{
		"NumberOfPasswordPrompts=1", "ConnectTimeout=" + seconds(defaultConnectTimeout), "ServerAliveInterval=" + seconds(defaultKeepAlive),
	}
	switch {
	case d.Password != "":
		return append(defaults, "BatchMode=no")
	case d.Passphrase != "":
		// With no answer to a prompt, ssh sends an empty password, which counts toward a lockout.
		return append(defaults, "BatchMode=no", "PasswordAuthentication=no", "KbdInteractiveAuthentication=no")
	}
	return append(defaults, "BatchMode=yes")
}

// namesControlPath reports whether Options or Args may say where a control master listens.
func (d Dialer) namesControlPath() bool {
	return slices.ContainsFunc(slices.Concat(d.Options, d.Args), func(word string) bool {
		return strings.HasPrefix(word, "-S") || strings.Contains(strings.ToLower(word), "controlpath")
	})
}

func options(all ...string) (flags []string) {
	for _, option := range all {
		flags = append(flags, "-o", option)
	}
	return flags
}

var inQuotes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func quotePath(path string) string { return `"` + inQuotes.Replace(sshconfig.Literal(path)) + `"` }

// seconds rounds up, since zero turns a time off.
func seconds(t time.Duration) string { return strconv.Itoa(int(math.Ceil(max(t, 0).Seconds()))) }
