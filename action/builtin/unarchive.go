package builtin

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/archive"
	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/action/builtin/internal/source"
	"github.com/drover/drover/action/builtin/internal/web"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/script"
	"github.com/drover/drover/result"
)

// Unarchive unpacks a zip file, or a tar file that may be compressed with gzip,
// bzip2, xz or zstd. The controller reads the archive and sends what differs, so
// the target needs no tar or unzip, each file is replaced in one step, and nothing
// is written outside Dest. Its result is an [UnarchiveResult].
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
	Src  string `json:"src"`
	Dest string `json:"dest"`
	// Handler is Ansible's name for the format, such as "TgzArchive".
	Handler string   `json:"handler"`
	Files   []string `json:"files,omitzero"`
	FileStatus
}

// Info implements [action.ActionPlugin].
func (Unarchive) Info() action.Info { return action.Info{Name: "unarchive", Check: true} }

// Run implements [action.ActionPlugin].
func (u Unarchive) Run(ctx context.Context, req *action.Request) (out result.Outcome, err error) {
	HTTPOptions{}.declareSecrets(req, u.Src)
	if err := u.refuseIfNeeded(ctx, req, u); err != nil {
		return result.Outcome{}, err
	}
	ctx, closeFiles := context.WithCancel(ctx)
	defer closeFiles()
	job := unpacking{Unarchive: u, req: req}
	if err := job.prepare(); err != nil {
		return out, err
	}
	if why, err := job.observe(ctx); err != nil || why != "" {
		return result.Outcome{Skipped: err == nil, Msg: why}, err
	}
	if err := job.read(ctx); err != nil {
		return out, err
	}
	todo, err := job.decide(ctx)
	if err != nil {
		return out, err
	}
	if out, err = todo.CarryOut(ctx, req, &job.top); err == nil {
		out.Data = job.result()
	}
	return out, err
}

type unpacking struct {
	Unarchive
	req   *action.Request
	attrs remote.Attrs
	opts  tarOptions
	// top is Dest. from is Src, if that is a file on the target.
	top, from remote.File
	format    archive.Format
	archive   *archive.Archive
	// entries has each directory before what it holds.
	entries []*archiveEntry
	listed  []string
}

func (j *unpacking) prepare() (err error) {
	switch {
	case j.Copy != nil && j.RemoteSrc:
		return errors.New("parameters are mutually exclusive: ('copy', 'remote_src')")
	case len(j.Include) > 0 && len(j.Exclude) > 0:
		return errors.New("parameters are mutually exclusive: include|exclude")
	}
	j.RemoteSrc = j.RemoteSrc || !option.OrTrue(j.Copy)
	if j.attrs, err = wantedAttrs(j.Unarchive, j.Mode, j.Owner, j.Group, j.UnsafeWrites); err == nil {
		j.opts, err = j.parseOptions()
	}
	return err
}

func (j *unpacking) isURL() bool { return j.RemoteSrc && strings.Contains(j.Src, "://") }

// observe returns the reason to skip the task, if there is one.
func (j *unpacking) observe(ctx context.Context) (why string, err error) {
	names := []string{fileplan.Within(j.Dest, ""), cmp.Or(j.Creates, j.Dest), j.Dest}
	if j.RemoteSrc && !j.isURL() {
		names[2] = j.Src
	}
	queries := make([]remote.Query, len(names))
	for i, name := range names {
		queries[i] = remote.Query{Path: name, Expand: true, Follow: true}
	}
	found, err := remote.Observe(ctx, j.req.Conn, queries...)
	if err != nil {
		return "", err
	}
	switch j.top, j.from = found[0], found[2]; {
	case j.Creates != "" && found[1].Exists:
		return "skipped, since " + found[1].Path + " exists", nil
	case errors.Is(j.top.Err, fs.ErrPermission):
		return "", j.top.Err
	case !j.top.IsDir():
		return "", fmt.Errorf("dest '%s' must be an existing dir", j.Dest)
	}
	return "", nil
}

// read lists the members that are wanted. What it opens is closed when ctx ends.
func (j *unpacking) read(ctx context.Context) error {
	file, err := j.open(ctx)
	if err != nil {
		return err
	}
	if j.format = archive.Sniff(file); j.format == archive.XZ || j.format == archive.Zstd {
		if file, err = j.decompress(ctx, file); err != nil {
			return err
		}
	}
	var members []archive.Member
	if j.archive, err = archive.Open(file); err == nil {
		members, err = j.archive.Members(ctx)
	}
	switch {
	case errors.Is(err, errors.ErrUnsupported):
		return unsupported(j.Unarchive, "src", err.Error())
	case err != nil:
		return fmt.Errorf("%s is not a tar or zip file, or is damaged: %w", j.Src, err)
	}
	return j.choose(members)
}

func (j *unpacking) open(ctx context.Context) (*io.SectionReader, error) {
	switch {
	case j.isURL():
		return spool(ctx, func(w io.Writer) error { return j.download(ctx, w) })
	case j.RemoteSrc && !j.from.IsRegular():
		return nil, cmp.Or(j.from.Err, fmt.Errorf("Source '%s' does not exist, or is not a file", j.from.Path))
	case j.RemoteSrc:
		return spool(ctx, func(w io.Writer) error { return connection.Download(ctx, j.req.Conn, j.from.Path, w) })
	}
	src, err := source.ControllerOf(j.req, j.FS, j.Decrypt).LocateAndLoad(ctx, j.Src)
	if err != nil {
		return nil, err
	}
	if src.InMemory() {
		return io.NewSectionReader(bytes.NewReader(src.Data), 0, src.Size), nil
	}
	file, err := src.Open()
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { file.Close() })
	if random, ok := file.(io.ReaderAt); ok {
		return io.NewSectionReader(random, 0, src.Size), nil
	}
	return spool(ctx, func(w io.Writer) error { _, err := io.Copy(w, file); return err })
}

func (j *unpacking) download(ctx context.Context, w io.Writer) error {
	o := HTTPOptions{ValidateCerts: j.ValidateCerts, Decompress: new(false)}
	client, err := web.New(ctx, j.req.Conn, o.forWeb(j.req, 10*time.Second))
	if err != nil {
		return err
	}
	resp, err := client.Do(ctx, o.request(j.Src, false, nil))
	if err != nil {
		return requestError(j.Unarchive, err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("Failure downloading %s, %s", resp.Request.URL.Redacted(), statusText(resp))
	}
	_, err = io.Copy(w, resp.Body)
	return err
}

// decompress uses the controller's program for the format or, if it has none, the target's.
func (j *unpacking) decompress(ctx context.Context, file io.Reader) (*io.SectionReader, error) {
	program := string(j.format)
	return spool(ctx, func(w io.Writer) (err error) {
		var stderr bytes.Buffer
		var exit connection.Exit
		onTarget := probe.Cmd(script.Theirs+`exec_theirs "$1" -dc`, program)
		onTarget.Stdin, onTarget.Stdout, onTarget.Stderr = file, w, &stderr
		if local := exec.CommandContext(ctx, program, "-dc"); local.Err == nil {
			local.Stdin, local.Stdout, local.Stderr = file, w, &stderr
			if err = local.Run(); local.ProcessState != nil && local.ProcessState.ExitCode() > 0 && stderr.Len() > 0 {
				exit.Code, err = local.ProcessState.ExitCode(), nil
			}
		} else if exit, err = j.req.Conn.Exec(ctx, &onTarget); exit.Code == 127 {
			return fmt.Errorf("%s needs %s, which neither the controller nor the target has", j.Src, program)
		}
		if err = cmp.Or(err, remote.Output{Code: exit.Code, Stderr: stderr.Bytes()}.Err()); err != nil {
			return fmt.Errorf("decompressing %s: %w", j.Src, err)
		}
		return nil
	})
}

// spool keeps what fill writes in a private file on the controller, until ctx ends.
func spool(ctx context.Context, fill func(io.Writer) error) (*io.SectionReader, error) {
	file, err := os.CreateTemp("", ".drover-")
	if err != nil {
		return nil, err
	}
	unlinked := os.Remove(file.Name()) == nil // Windows refuses while it is open.
	context.AfterFunc(ctx, func() {
		if file.Close(); !unlinked {
			_ = os.Remove(file.Name()) // There is nobody left to tell.
		}
	})
	if err := fill(file); err != nil {
		return nil, err
	}
	size, err := file.Seek(0, io.SeekCurrent)
	return io.NewSectionReader(file, 0, size), err
}

func (j *unpacking) result() UnarchiveResult {
	res := UnarchiveResult{Src: j.Src, Dest: j.top.Path, FileStatus: statusOf(&j.top), Handler: map[archive.Format]string{
		archive.Tar: "TarArchive", archive.Gzip: "TgzArchive", archive.Bzip2: "TarBzipArchive",
		archive.XZ: "TarXzArchive", archive.Zstd: "TarZstdArchive", archive.Zip: "ZipArchive",
	}[j.format]}
	if !strings.HasSuffix(j.Dest, "/") {
		res.Dest = strings.TrimSuffix(res.Dest, "/")
	}
	if j.ListFiles {
		res.Files = append([]string{}, j.listed...)
	}
	return res
}
