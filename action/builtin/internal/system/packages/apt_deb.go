package packages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/webtask"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/format/dpkg"
	"github.com/drover/drover/internal/run/ability"
)

// installFiles installs the package files that Deb names.
func (j *aptJob) installFiles(ctx context.Context) error {
	if !strings.Contains(j.Deb, "://") {
		return j.installPaths(ctx, strings.Split(j.Deb, ","))
	}
	dir, remove, err := j.packages.MakeDownloadDir(ctx)
	if err != nil {
		return err
	}
	defer remove()
	file := dir + "/package.deb"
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
	file, err := j.packages.ReadPackageFile(ctx, path)
	if _, rejected := errors.AsType[*ability.Rejection](err); rejected {
		return "", fmt.Errorf("Unable to install package: %w", err)
	} else if err != nil {
		return "", err
	}
	switch order := dpkg.Compare(file.Have.Version, file.Version); {
	case file.Have.Installed() && order == 0:
		return "", nil
	case file.Have.Installed() && order > 0 && !j.AllowDowngrade && !j.Force:
		return "", errors.New("A later version is already installed")
	case !strings.HasSuffix(file.Path, ".deb"):
		return "", option.Refuse("apt", "deb", "apt-get takes only a file whose name ends in .deb")
	}
	return file.Path, nil
}
