// Package fetch does the work of the fetch action: it streams a file from the target to
// the controller's disk, where the target's names cannot lead out of the chosen directory.
package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/localfile"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// Options are those of builtin.Fetch.
type Options struct {
	Src, Dest                       string
	Flat                            bool
	FailOnMissing, ValidateChecksum *bool
}

// A Report is the Data of an outcome. Its fields are those of builtin.FetchResult.
type Report struct {
	File, Dest                       string
	Checksum, RemoteChecksum, MD5Sum string
}

// Run downloads the file, unless the controller has it already.
func Run(ctx context.Context, req *action.Request, f Options) (result.Outcome, error) {
	found, err := remote.Observe(ctx, req.Conn, remote.Query{Path: f.Src, Expand: true, Follow: true, Hash: "sha1"})
	if err != nil {
		return result.Outcome{}, err
	}
	src := &found[0]
	res := Report{File: src.Path, RemoteChecksum: src.Sum}
	if problem := unfetchable(src); problem != "" {
		return result.Outcome{Failed: option.OrTrue(f.FailOnMissing), Msg: problem, Data: res}, nil
	}
	dir, name, err := f.destination(req, src.Path)
	if err != nil {
		return result.Outcome{}, err
	}
	res.Dest = filepath.Join(dir, name)
	changed, err := f.store(ctx, req, dir, name, &res)
	if err != nil {
		return result.Outcome{}, fmt.Errorf("fetching %s to %s: %w", src.Path, res.Dest, err)
	}
	return result.Outcome{Changed: changed, Data: res}, nil
}

func unfetchable(src *remote.File) string {
	switch {
	case src.Err != nil:
		return src.Err.Error()
	case !src.Exists:
		return "the remote file does not exist, not transferring, ignored"
	case src.IsDir():
		return "remote file is a directory, fetch cannot work on directories"
	case !src.IsRegular():
		return src.Path + " is not a regular file"
	}
	return ""
}

// destination returns the directory that the author chose, and the name in it that the target had a say in.
func (f Options) destination(req *action.Request, src string) (dir, name string, err error) {
	dir = files.ExpandHome(f.Dest)
	search := scope.Of(req.Vars).Task().Files
	if n := len(search.Dirs); !files.IsAbs(dir) && n > 0 && search.OnDisk(search.Dirs[n-1]) {
		dir = filepath.Join(search.Dirs[n-1], dir)
	}
	dir = search.Abs(dir)
	switch {
	case !f.Flat:
		name = req.Host + path.Clean("/"+src)
	case strings.HasSuffix(f.Dest, "/"):
		name = path.Base(src)
	case search.IsDir(dir):
		return "", "", errors.New("dest is an existing directory, use a trailing slash if you want to fetch src into that directory")
	default:
		dir, name = filepath.Split(dir)
	}
	name = filepath.FromSlash(name)
	if !filepath.IsLocal(name) {
		return "", "", fmt.Errorf("%q would lie outside %s", name, dir)
	}
	return dir, name, nil
}

// store downloads the file unless it is there already, and sets res's local sums.
func (f Options) store(ctx context.Context, req *action.Request, dir, name string, res *Report) (changed bool, err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return false, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return false, err
	}
	defer root.Close()
	if old, err := root.Open(name); err == nil {
		err = res.sum(func(w io.Writer) error { _, err := io.Copy(w, old); return err })
		old.Close()
		if err != nil || res.Checksum == res.RemoteChecksum {
			return false, err
		}
	}
	return true, localfile.Replace(root, name, func(file io.Writer) error {
		err := res.sum(func(w io.Writer) error { return connection.Download(ctx, req.Conn, res.File, io.MultiWriter(file, w)) })
		if err == nil && option.OrTrue(f.ValidateChecksum) && res.Checksum != res.RemoteChecksum {
			err = errors.New("checksum mismatch: the file changed while it was read")
		}
		return err
	})
}

// sum records the checksums of what write writes.
func (r *Report) sum(write func(io.Writer) error) error {
	sha1 := value.NewHash("sha1")
	md5 := value.NewHash("md5")
	err := write(io.MultiWriter(sha1, md5))
	r.Checksum = value.HashText(sha1)
	r.MD5Sum = value.HashText(md5)
	return err
}
