package machine

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/run/ability"
)

// The permanent name and the current one.
const (
	hostnameFile       = "/etc/hostname"
	kernelHostnameFile = "/proc/sys/kernel/hostname"
)

func (t *turn) hostname() string { return strings.TrimSpace(t.text(kernelHostnameFile)) }

// ReadHostnames implements [ability.Hostnames].
func (s Session) ReadHostnames(ctx context.Context) (ability.HostnameState, error) {
	t, err := s.begin(ctx)
	if err != nil {
		return ability.HostnameState{}, err
	}
	defer t.end()
	return ability.HostnameState{
		Systemd: true, Current: t.hostname(), Permanent: strings.TrimSpace(t.text(hostnameFile)),
		Distribution: forFamily(t.family, "debian", "rocky"),
	}, nil
}

var validHostname = regexp.MustCompile(`^[[:alnum:]]+((-+|\.)[[:alnum:]]+)*$`)

// SetHostname implements [ability.Hostnames].
func (s Session) SetHostname(ctx context.Context, name string, permanent bool) error {
	if !validHostname.MatchString(name) {
		return reject(1, "Could not set transient hostname: Invalid hostname '%s'", name)
	}
	if permanent {
		return s.setName(ctx, name, "Could not set pretty hostname: Access denied", kernelHostnameFile, hostnameFile)
	}
	return s.setName(ctx, name, "Could not set transient hostname: Access denied", kernelHostnameFile)
}

// SetKernelHostname implements [ability.Hostnames].
func (s Session) SetKernelHostname(ctx context.Context, name string) error {
	return s.setName(ctx, name, "hostname: you must be root to change the host name", kernelHostnameFile)
}

// setName writes the name to the files. All but root get the refusal.
func (s Session) setName(ctx context.Context, name, refusal string, files ...string) error {
	t, err := s.begin(ctx)
	if err != nil {
		return err
	}
	defer t.end()
	if !t.user.IsRoot() {
		return reject(1, "%s", refusal)
	}
	for _, file := range files {
		if err := t.root.WriteFile(file, name+"\n", remote.Attrs{}); err != nil {
			return err
		}
	}
	t.record("hostname", name)
	return nil
}

// ResolveHostname implements [ability.Hostnames].
func (s Session) ResolveHostname(ctx context.Context) (string, error) {
	t, err := s.begin(ctx)
	if err != nil {
		return "", err
	}
	defer t.end()
	return t.fullName(), nil
}

// fullName is the first name with a dot that /etc/hosts has beside the machine's own, or else that one.
func (t *turn) fullName() string {
	for _, line := range t.hostLines(t.hostname()) {
		for _, name := range strings.Fields(line)[1:] {
			if strings.Contains(name, ".") {
				return name
			}
		}
	}
	return t.hostname()
}

// hostLines returns the first line of /etc/hosts that has a name or an address or, for no key, all.
func (t *turn) hostLines(key string) (lines []string) {
	for line := range strings.Lines(t.text("/etc/hosts")) {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		switch {
		case len(words) < 2:
		case key == "":
			lines = append(lines, strings.Join(words, " "))
		case slices.Contains(words, key):
			return []string{strings.Join(words, " ")}
		}
	}
	return lines
}

// Resolve returns the address that /etc/hosts has for a name, or else the name.
func (m *Machine) Resolve(name string) string {
	t := m.inspect()
	defer t.end()
	if lines := t.hostLines(name); len(lines) == 1 {
		return strings.Fields(lines[0])[0]
	}
	return name
}
