package packages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/drover/drover/action/builtin/internal/dpkg"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/action/builtin/internal/webtask"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/posix/scratch"
)

// installFiles installs the package files that Deb names.
func (j *aptJob) installFiles(ctx context.Context) error {
	if !strings.Contains(j.Deb, "://") {
		return j.installPaths(ctx, strings.Split(j.Deb, ","))
	}
	// apt reads the file as an unprivileged user.
	folder, err := scratch.Make(ctx, j.req.Conn, `chmod 755 "$_scratch"`)
	if err != nil {
		return err
	}
	defer folder.Remove(ctx)
	file := folder.Path + "/package.deb"
	download := *j.req
	download.Check = false // Only the file can tell whether it is installed.
	get := webtask.Get{URL: j.Deb, Dest: file, Attrs: remote.Attrs{Mode: "0644"}}
	if out, _, err := get.Run(ctx, &download); err != nil || out.Failed {
		return fmt.Errorf("cannot download the package: %w", cmp.Or(err, errors.New(out.Msg)))
	}
	return j.installPaths(ctx, []string{file})
}

func (j *aptJob) installPaths(ctx context.Context, paths []string) error {
	var wanted []string
	for _, path := range paths {
		path, err := j.inspectFile(ctx, path)
		if err != nil {
			return err
		} else if path != "" {
			wanted = append(wanted, path)
		}
	}
	if wanted == nil {
		return nil
	}
	j.InstallRecommends = cmp.Or(j.InstallRecommends, new(false))
	err := j.change(ctx, "install", wanted...)
	j.res.RC = 0
	return err
}

// inspectFile returns the file's absolute path, or "" if its version is installed already.
func (j *aptJob) inspectFile(ctx context.Context, path string) (string, error) {
	said, err := probe.Run(ctx, j.req.Conn, aptPrelude+"_f="+quote.Expanded(path)+`
case $_f in /*) ;; *) _f=$PWD/$_f ;; esac
say path; printf %s "$_f"
_whole unattended dpkg-deb -W --showformat '${Package} ${Architecture} ${Version}\n' "$_f" || stop
say fields; printf %s "$_answer"; say installed; installed "${_answer%% *}"`)
	if err != nil {
		return "", err
	}
	fields := strings.Fields(said["fields"])
	if len(fields) != 3 {
		return "", fmt.Errorf("Unable to install package: %s", said.Text("stderr"))
	}
	native := j.said.Text("arch")
	have := dpkg.System{Packages: dpkg.ParseQuery(said["installed"], native)}.Find(dpkg.Qualify(fields[0], fields[1], native))
	switch order := dpkg.Compare(have.Version, fields[2]); {
	case have.Installed() && order == 0:
		return "", nil
	case have.Installed() && order > 0 && !j.AllowDowngrade && !j.Force:
		return "", errors.New("A later version is already installed")
	case !strings.HasSuffix(said["path"], ".deb"):
		return "", option.Refuse("apt", "deb", "apt-get takes only a file whose name ends in .deb")
	}
	return said["path"], nil
}
