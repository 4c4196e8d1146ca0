package builtin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/dpkg"
	"github.com/drover/drover/action/builtin/internal/probe"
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

// An aptJob is one run of an Apt.
type aptJob struct {
	Apt
	req   *action.Request
	specs []dpkg.Spec
	// said is the last look at the target.
	said probe.Answers
	res  AptResult
	out  result.Outcome
	// ran and showsCache say which of res's members are registered.
	ran, showsCache bool
}

// Run implements [action.ActionPlugin].
func (a Apt) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	HTTPOptions{}.declareSecrets(req, a.Deb)
	j := &aptJob{Apt: a, req: req}
	err := j.prepare()
	if err == nil {
		err = j.run(ctx)
	}
	var unused sysFlags
	unused.when(!j.showsCache, "cache_updated cache_update_time")
	unused.when(!j.ran, "stdout stderr stdout_lines stderr_lines")
	j.out.Data = sysData(j.res, unused...)
	return j.out, err
}

func (j *aptJob) prepare() error {
	if j.Upgrade == "no" {
		j.Upgrade = ""
	}
	for _, text := range j.Name {
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		spec, err := dpkg.ParseSpec(text)
		if err != nil {
			return err
		}
		j.specs = append(j.specs, spec)
	}
	switch named := len(j.specs) > 0; {
	case named && j.Deb != "" || named && j.Upgrade != "" || j.Deb != "" && j.Upgrade != "":
		return errors.New("parameters are mutually exclusive: deb|package|upgrade")
	case j.Deb != "" && j.State != "" && j.State != Present:
		return errors.New("deb only supports state=present")
	case j.State == Latest && slices.Contains(j.specs, dpkg.Spec{Name: "*"}):
		if len(j.specs) > 1 {
			return errors.New("unable to install additional packages when upgrading all installed packages")
		}
		j.specs, j.Upgrade = nil, "safe"
	}
	return nil
}

func (j *aptJob) run(ctx context.Context) error {
	if err := j.look(ctx, j.State == Latest && !j.UpdateCache && j.CacheValidTime == 0); err != nil {
		return err
	}
	if err := j.clean(ctx); err != nil {
		return err
	}
	if j.cacheIsDue() {
		if err := j.update(ctx); err != nil {
			return err
		}
	}
	if err := j.converge(ctx); err != nil || !j.Autoclean {
		return err
	}
	return j.autoclean(ctx)
}

func (j *aptJob) converge(ctx context.Context) error {
	switch {
	case j.Upgrade != "":
		return j.upgrade(ctx)
	case j.Deb != "":
		return j.installFiles(ctx)
	case j.State == Absent && len(j.specs) > 0:
		if names := j.system().ToRemove(j.nativeSpecs(), j.Purge); len(names) > 0 {
			return j.change(ctx, "remove", names...)
		}
		return nil
	case len(j.specs) > 0 || j.State == Fixed:
		return j.install(ctx)
	case j.Autoremove:
		return j.change(ctx, "autoremove")
	}
	j.showsCache = !j.Autoclean && (!j.Clean || j.UpdateCache)
	j.out.Changed = j.out.Changed || j.res.CacheUpdated
	return nil
}

func (j *aptJob) upgrade(ctx context.Context) error {
	verb := "dist-upgrade"
	if j.Upgrade == "safe" || j.Upgrade == "yes" {
		verb = "upgrade"
	}
	err := j.change(ctx, verb)
	if err == nil {
		j.out.Msg = j.res.Stdout
	}
	return err
}

func (j *aptJob) install(ctx context.Context) error {
	if j.State == BuildDep {
		j.showsCache = true
		return j.change(ctx, "build-dep", j.operands()...)
	}
	args, err := j.missing(ctx)
	if _, unknown := errors.AsType[*dpkg.UnknownError](err); unknown {
		return err
	}
	if j.showsCache = true; err == nil && (len(args) > 0 || j.State == Fixed) {
		err = j.change(ctx, "install", args...)
	}
	if err != nil {
		return err
	}
	return j.markManual(ctx)
}

// operands are the specs as they were given.
func (j *aptJob) operands() (args []string) {
	for _, spec := range j.specs {
		args = append(args, spec.String())
	}
	return args
}

// missing returns apt-get's arguments. It starts apt only if dpkg cannot tell that there are none.
func (j *aptJob) missing(ctx context.Context) ([]string, error) {
	goal := dpkg.Goal{Latest: j.State == Latest, OnlyUpgrade: j.OnlyUpgrade}
	if goal == (dpkg.Goal{}) && j.system().Has(j.nativeSpecs()) {
		return nil, nil
	}
	if !j.said.Has("lists") && !j.req.Check && !j.cacheIsDue() { // A fresh image has none, so nothing could be found.
		if err := j.update(ctx); err != nil {
			return nil, err
		}
	}
	if !j.said.Has("policy") {
		if err := j.look(ctx, true); err != nil {
			return nil, err
		}
	}
	return j.system().ToInstall(j.nativeSpecs(), goal)
}

func (j *aptJob) nativeSpecs() (specs []dpkg.Spec) {
	for _, spec := range j.specs {
		specs = append(specs, spec.Native(j.said.Text("arch")))
	}
	return specs
}

func (j *aptJob) system() dpkg.System {
	return dpkg.System{Packages: dpkg.ParseQuery(j.said["installed"], j.said.Text("arch")), Policies: dpkg.ParsePolicies(j.said["policy"])}
}
