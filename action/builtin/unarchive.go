package builtin

import (
	"context"
	"io/fs"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/archive"
	"github.com/drover/drover/action/builtin/internal/unpack"
	"github.com/drover/drover/result"
)

// Unarchive unpacks a zip file, or a tar file that may be compressed with gzip,
// bzip2, xz or zstd. The controller reads the archive and sends what differs, so
// the target needs no tar or unzip, each file is replaced in one step, and nothing
// is written outside Dest. Of an archive on the target it reads only the headers,
// where the target's tools allow. Its result is an [UnarchiveResult].
type Unarchive struct {
	// Src is on the controller. With RemoteSrc, it is on the target or is a URL.
	Src       string `arg:"src,required"`
	RemoteSrc bool
	// Copy is the old opposite of RemoteSrc.
	Copy *bool
	// FS, if not nil, is where Src is.
	FS fs.FS `arg:"-"`
	// Dest is a directory that exists.
	Dest string `arg:"dest,required"`
	// Creates skips the task if that path exists.
	Creates string
	// Include and Exclude are globs for the members' names.
	Include, Exclude []string
	// ExtraOpts may hold members' names and these of tar's options: --strip-components,
	// --exclude, --wildcards, --no-anchored, --no-same-owner, --no-same-permissions and
	// --preserve-permissions; or unzip's -j. Any other is refused.
	ExtraOpts []string
	// KeepNewer leaves a file that is no older than the archive's.
	KeepNewer bool
	// ListFiles registers the members' names.
	ListFiles bool
	// Mode, Owner and Group are for every member. Without them, root gets a tar file's own.
	Mode         Mode
	Owner, Group string
	// Nil means true for each of these. ValidateCerts is for a URL, and Decrypt for a vault.
	ValidateCerts, Decrypt *bool
	UnsafeWrites           bool
	SELinuxLabel
}

// UnarchiveResult is what [Unarchive] registers. Its FileStatus describes Dest.
type UnarchiveResult struct {
	result.Verdict
	Src  string `json:"src"`
	Dest string `json:"dest"`
	// Handler is Ansible's name for the format, such as "TgzArchive".
	Handler string   `json:"handler"`
	Files   []string `json:"files,omitzero"`
	FileStatus
}

// Info implements [action.ActionPlugin].
func (Unarchive) Info() action.Info { return action.Info{Name: "unarchive", Check: true} }

// Returns implements [action.Typed].
func (Unarchive) Returns() UnarchiveResult { return UnarchiveResult{} }

// Run implements [action.ActionPlugin].
func (u Unarchive) Run(ctx context.Context, req *action.Request) (out result.Outcome, err error) {
	HTTPOptions{}.declareSecrets(req, u.Src)
	if err := u.refuseIfNeeded(ctx, req, u); err != nil {
		return result.Outcome{}, err
	}
	work := u.options()
	if work.Attrs, err = wantedAttrs(u, u.Mode, u.Owner, u.Group, u.UnsafeWrites); err != nil {
		return out, err
	}
	out, err = unpack.Run(ctx, req, work)
	if report, ok := out.Data.(unpack.Report); ok {
		out.Data = u.resultOf(report)
	}
	return out, err
}

func (u Unarchive) options() unpack.Options {
	return unpack.Options{
		Src:           u.Src,
		RemoteSrc:     u.RemoteSrc,
		Copy:          u.Copy,
		FS:            u.FS,
		Dest:          u.Dest,
		Creates:       u.Creates,
		Include:       u.Include,
		Exclude:       u.Exclude,
		ExtraOpts:     u.ExtraOpts,
		KeepNewer:     u.KeepNewer,
		ValidateCerts: u.ValidateCerts,
		Decrypt:       u.Decrypt,
	}
}

func (u Unarchive) resultOf(report unpack.Report) UnarchiveResult {
	handlers := map[archive.Format]string{
		archive.Tar: "TarArchive", archive.Gzip: "TgzArchive", archive.Bzip2: "TarBzipArchive",
		archive.XZ: "TarXzArchive", archive.Zstd: "TarZstdArchive", archive.Zip: "ZipArchive",
	}
	res := UnarchiveResult{Src: u.Src, Dest: report.Dest.Path, Handler: handlers[report.Format], FileStatus: statusOf(&report.Dest)}
	if !strings.HasSuffix(u.Dest, "/") {
		res.Dest = strings.TrimSuffix(res.Dest, "/")
	}
	if u.ListFiles {
		res.Files = append([]string{}, report.Members...)
	}
	return res
}
