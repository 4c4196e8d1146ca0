package builtin

import (
	"context"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/system/hostname"
	"github.com/drover/drover/result"
)

// Hostname names a Linux target. Where systemd runs, it sets the current and the permanent name.
// Elsewhere it writes the distribution's file, which counts from the next boot, or on Alpine at once.
// It does not edit /etc/hosts. Its result is a [HostnameResult].
type Hostname struct {
	Name string `arg:"name,required"`
	// Use names the method, which by default is detected. "systemd" and "debian" both mean systemd.
	// "alpine", "openrc", "redhat" and "sles" mean those systems' files. The others are refused.
	Use string `arg:"use,choices=alpine|debian|freebsd|generic|macos|macosx|darwin|openbsd|openrc|redhat|sles|solaris|systemd"`
}

// HostnameResult is what [Hostname] registers.
type HostnameResult struct {
	result.Verdict
	Name string `json:"name"`
	// Facts are also set on the host, even in check mode. ansible_hostname and ansible_nodename come
	// from Name. ansible_fqdn and ansible_domain are the resolver's, for the running kernel's name.
	Facts map[string]any `json:"ansible_facts"`
}

// Info implements [action.ActionPlugin].
func (Hostname) Info() action.Info {
	return action.Info{Name: "hostname", Check: true, Sets: action.SetsFacts}
}

// Returns implements [action.Typed].
func (Hostname) Returns() HostnameResult { return HostnameResult{} }

// Run implements [action.ActionPlugin].
func (h Hostname) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	out, fullName, err := hostname.Naming(h).Converge(ctx, req)
	if err != nil {
		return out, err
	}
	short, _, _ := strings.Cut(h.Name, ".")
	_, domain, _ := strings.Cut(fullName, ".")
	facts := map[string]any{"ansible_hostname": short, "ansible_nodename": h.Name, "ansible_fqdn": fullName, "ansible_domain": domain}
	out.Data = HostnameResult{Name: h.Name, Facts: facts}
	out.Effects = factsOutcome(facts).Effects
	return out, nil
}
