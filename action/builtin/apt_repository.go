package builtin

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/aptsource"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/system/packages"
	"github.com/drover/drover/result"
)

// AptRepository adds a source to apt's lists, or removes it from all of them. Other lines keep
// their bytes, and files in deb822 format are not looked at. A PPA, and a target whose apt is set to
// keep its lists outside /etc/apt, are refused with an [action.UnsupportedError]. Its result
// is an [AptRepositoryResult].
type AptRepository struct {
	// Repo is a line such as "deb https://example.com/debian stable main".
	Repo string `arg:"repo,required"`
	// State is Present, the default, which also enables a line that is commented out, or
	// Absent, which also removes a list that has nothing left.
	State State `arg:"state,choices=absent|present"`
	// Filename, with ".list" added, is the list in sources.list.d that gets the source if none
	// has it. Empty means a name that is made of the source's address.
	Filename string
	// Mode is for the list that a line is added to.
	Mode Mode

	// UpdateCache, which is true if nil, fetches the package lists after a change. If that fails, the change is undone.
	UpdateCache *bool `arg:"update_cache,alias=update-cache"`
	// UpdateCacheRetries and UpdateCacheRetryMaxDelay are as for [Apt].
	UpdateCacheRetries       int
	UpdateCacheRetryMaxDelay time.Duration

	// Codename and ValidateCerts are for a PPA. As in Ansible, they mean nothing for another source.
	Codename      string
	ValidateCerts *bool
	// InstallPythonApt is met whatever its value: nothing has to be installed first.
	InstallPythonApt bool
}

// AptRepositoryResult is what [AptRepository] registers.
type AptRepositoryResult struct {
	result.Verdict
	// Repo and State are the task's.
	Repo  string `json:"repo"`
	State State  `json:"state"`
	// SourcesAdded and SourcesRemoved are the paths of the lists that were made and removed, not of those that were edited.
	SourcesAdded   []string `json:"sources_added"`
	SourcesRemoved []string `json:"sources_removed"`
}

// Info implements [action.ActionPlugin].
func (AptRepository) Info() action.Info { return action.Info{Name: "apt_repository", Check: true} }

// Returns implements [action.Typed].
func (AptRepository) Returns() AptRepositoryResult { return AptRepositoryResult{} }

// Run implements [action.ActionPlugin].
func (a AptRepository) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	HTTPOptions{}.declareSecrets(req, strings.Fields(a.Repo)...)
	if _, err := a.Mode.Apply(0, 0); err != nil {
		return result.Outcome{}, err
	}
	out, report, err := a.options().Apply(ctx, req)
	if err == nil {
		out.Data = AptRepositoryResult{Repo: a.Repo, State: cmp.Or(a.State, Present), SourcesAdded: report.Added, SourcesRemoved: report.Removed}
	}
	return out, err
}

func (a AptRepository) options() aptsource.Task {
	task := aptsource.Task{Repo: a.Repo, Filename: a.Filename, State: option.State(a.State), Mode: a.Mode}
	if option.OrTrue(a.UpdateCache) {
		task.Update = &packages.Apt{
			UpdateCache:              true,
			UpdateCacheRetries:       a.UpdateCacheRetries,
			UpdateCacheRetryMaxDelay: a.UpdateCacheRetryMaxDelay,
		}
	}
	return task
}
