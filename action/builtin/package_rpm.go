package builtin

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/ability"
	"github.com/drover/drover/internal/run/plugins"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// packageBackEnd finds the action of a package manager. A connection that runs no modules may do dnf's work by itself.
func packageBackEnd(ctx context.Context, req *action.Request, manager string) (action.ActionPlugin, bool, error) {
	if slices.Contains([]string{"dnf", "dnf5", "yum"}, plugins.Short(manager)) {
		refuser, _, err := connection.As[ability.ModuleRefuser](ctx, req.Conn)
		if _, able := refuser.(ability.RPMInstaller); able || err != nil {
			return ownDNF{}, true, err
		}
	}
	backEnd, found := findBackEnd(req, manager)
	return backEnd, found, nil
}

// ownDNF stands for Ansible's dnf module on an [ability.RPMInstaller].
type ownDNF struct {
	Name    []string       `arg:"name,alias=pkg"`
	State   string         `arg:"state,choices=absent|installed|latest|present|removed"`
	Options map[string]any `arg:"options,rest"`
}

// dnfSourceOptions choose repositories, or tune a download or the search for a solution. An RPMInstaller
// has one source, downloads nothing and knows no conflicts.
const dnfSourceOptions = "enablerepo disablerepo enable_plugin disable_plugin disable_excludes disable_gpg_check " +
	"update_cache expire-cache cacheonly conf_file releasever lock_timeout sslverify validate_certs use_backend " +
	"install_weak_deps nobest best allowerasing allow_downgrade skip_broken"

func (ownDNF) Info() action.Info { return action.Info{Name: "dnf", Check: true} }

func (d ownDNF) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(d.Options)), func(name string) bool {
		return slices.Contains(strings.Fields(dnfSourceOptions), name)
	})
	if len(others) > 0 {
		return result.Outcome{}, &action.UnsupportedError{Action: "package", Options: others, Reason: "only Ansible's dnf module could do that"}
	}
	installer, _, err := connection.As[ability.RPMInstaller](ctx, req.Conn)
	if err != nil {
		return result.Outcome{}, err
	}
	state := cmp.Or(map[string]string{"installed": "present", "removed": "absent"}[d.State], d.State, "present")
	done, err := installer.ChangeRPMs(ctx, d.Name, state, req.Check)
	if rejection, rejected := errors.AsType[*ability.Rejection](err); rejected {
		return result.Outcome{Data: value.NewDict("rc", rejection.Status, "results", []any{})}, err
	} else if err != nil {
		return result.Outcome{}, err
	}
	out := result.Outcome{Changed: len(done) > 0, Data: value.NewDict("rc", 0, "results", value.Of(append([]string{}, done...)))}
	if !out.Changed {
		out.Msg = "Nothing to do"
	}
	return out, nil
}
