package builtin

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/system"
	"github.com/drover/drover/action/builtin/internal/system/packages"
	"github.com/drover/drover/result"
)

// More states of packages, beside [Present] and [Absent].
const (
	Latest   State = "latest"
	BuildDep State = "build-dep" // what building the package needs is installed
	Fixed    State = "fixed"     // present, and broken dependencies are mended
)

// Apt manages packages with apt-get, whose output it publishes as it runs. Its result is an [AptResult].
type Apt struct {
	// Name lists packages as NAME, NAME=VERSION or NAME>=VERSION, with glob patterns.
	// Give at most one of Name, Deb and Upgrade.
	Name []string `arg:"name,alias=package|pkg"`
	// State is [Present] by default.
	State State `arg:"state,choices=absent|build-dep|fixed|latest|present"`
	// Deb is a package file on the target, several with commas between, or a URL.
	Deb string
	// Upgrade upgrades every package.
	Upgrade AptUpgrade `arg:"upgrade,choices=dist|full|no|safe|yes"`

	// UpdateCache first fetches the package lists. CacheValidTime does if they are older than it.
	UpdateCache    bool `arg:"update_cache,alias=update-cache"`
	CacheValidTime time.Duration
	// UpdateCacheRetries is how often to try, 5 times by default, with growing
	// pauses of at most UpdateCacheRetryMaxDelay, 12 seconds by default.
	UpdateCacheRetries       int
	UpdateCacheRetryMaxDelay time.Duration

	Purge, Autoremove, Autoclean, Clean bool
	// OnlyUpgrade installs nothing new. FailOnAutoremove fails rather than remove anything.
	OnlyUpgrade, FailOnAutoremove bool
	// InstallRecommends is the target's own setting if nil.
	InstallRecommends       *bool  `arg:"install_recommends,alias=install-recommends"`
	DefaultRelease          string `arg:"default_release,alias=default-release"`
	AllowDowngrade          bool   `arg:"allow_downgrade,alias=allow-downgrade|allow_downgrades|allow-downgrades"`
	AllowUnauthenticated    bool   `arg:"allow_unauthenticated,alias=allow-unauthenticated"`
	AllowChangeHeldPackages bool
	// Force allows all of those, and the removal of essential packages.
	Force bool
	// DpkgOptions are dpkg's long options, with commas between. Nil means "force-confdef,force-confold".
	DpkgOptions *string
	// PolicyRcD is the exit status that policy-rc.d gives meanwhile. 101 keeps services from starting.
	PolicyRcD *int `arg:"policy_rc_d"`
	// LockTimeout is how long to wait for another package tool. Nil means a minute.
	LockTimeout *time.Duration
	// ForceAptGet and AutoInstallModuleDeps are met whatever their value: aptitude
	// is never used, and nothing has to be installed first.
	ForceAptGet, AutoInstallModuleDeps bool
}

// AptUpgrade is "safe" or "yes" to upgrade without removing anything, "dist" or
// "full" to allow that too, or "no".
type AptUpgrade string

// UnmarshalArg also takes a boolean, which is what YAML makes of yes and no.
func (u *AptUpgrade) UnmarshalArg(v any) error {
	*u = AptUpgrade(strings.NewReplacer("true", "yes", "false", "no").Replace(strings.ToLower(fmt.Sprint(v))))
	return nil
}

// AptResult is what [Apt] registers.
type AptResult struct {
	result.Verdict
	// CacheUpdated reports that the package lists changed. CacheUpdateTime is
	// when they last did, in seconds since 1970.
	CacheUpdated    bool  `json:"cache_updated"`
	CacheUpdateTime int64 `json:"cache_update_time"`
	// The rest is apt-get's, if it ran. RC is set if it failed.
	Stdout      string   `json:"stdout"`
	Stderr      string   `json:"stderr"`
	StdoutLines []string `json:"stdout_lines"`
	StderrLines []string `json:"stderr_lines"`
	RC          int      `json:"rc,omitempty"`
}

// Info implements [action.ActionPlugin].
func (Apt) Info() action.Info { return action.Info{Name: "apt", Check: true} }

// Returns implements [action.Typed].
func (Apt) Returns() AptResult { return AptResult{} }

// Run implements [action.ActionPlugin].
func (a Apt) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	HTTPOptions{}.declareSecrets(req, a.Deb)
	out, report, err := a.options().Converge(ctx, req)
	var unused system.Flags
	unused.When(!report.ShowsCache, "cache_updated cache_update_time")
	unused.When(!report.Ran, "stdout stderr stdout_lines stderr_lines")
	out.Data = dataWithout(AptResult{
		CacheUpdated: report.CacheUpdated, CacheUpdateTime: report.CacheUpdateTime, RC: report.RC,
		Stdout: report.Stdout, Stderr: report.Stderr, StdoutLines: report.StdoutLines, StderrLines: report.StderrLines,
	}, unused...)
	return out, err
}

func (a Apt) options() packages.Apt {
	return packages.Apt{
		Name:                     a.Name,
		State:                    option.State(a.State),
		Deb:                      a.Deb,
		Upgrade:                  string(a.Upgrade),
		UpdateCache:              a.UpdateCache,
		CacheValidTime:           a.CacheValidTime,
		UpdateCacheRetries:       a.UpdateCacheRetries,
		UpdateCacheRetryMaxDelay: a.UpdateCacheRetryMaxDelay,
		Purge:                    a.Purge,
		Autoremove:               a.Autoremove,
		Autoclean:                a.Autoclean,
		Clean:                    a.Clean,
		OnlyUpgrade:              a.OnlyUpgrade,
		FailOnAutoremove:         a.FailOnAutoremove,
		InstallRecommends:        a.InstallRecommends,
		DefaultRelease:           a.DefaultRelease,
		AllowDowngrade:           a.AllowDowngrade,
		AllowUnauthenticated:     a.AllowUnauthenticated,
		AllowChangeHeldPackages:  a.AllowChangeHeldPackages,
		Force:                    a.Force,
		DpkgOptions:              a.DpkgOptions,
		PolicyRcD:                a.PolicyRcD,
		LockTimeout:              a.LockTimeout,
	}
}
