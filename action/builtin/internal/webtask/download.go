package webtask

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"hash"
	"io"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// A download is a response on its way to a file. It reads as the body does, but
// ends with an error instead of io.EOF if the file is not to be replaced.
type download struct {
	body      io.Reader
	dest      *remote.File
	sha1, md5 hash.Hash
	// check, if not nil, must come to the sum want.
	check hash.Hash
	want  string
}

var errSameContent = errors.New("the file has this content already")

func (d *download) Read(p []byte) (int, error) {
	n, err := d.body.Read(p)
	switch {
	case err == nil:
	case err != io.EOF: //nolint:errorlint // A failure that wraps io.EOF is not the end.
		err = fmt.Errorf("the download broke off: %w", err)
	case d.check != nil && value.HashText(d.check) != d.want:
		err = fmt.Errorf("The checksum for %s did not match %s; it was %s.", d.dest.Path, d.want, value.HashText(d.check))
	case value.HashText(d.sha1) == d.dest.Sum:
		err = errSameContent
	}
	return n, err
}

// locate observes the file to write, given what is at the path that the task names, and the name to use if that is a directory.
func (d *download) locate(ctx context.Context, req *action.Request, named *remote.File, name string) (err error) {
	d.dest = named
	if named.IsDir() {
		d.dest = new(remote.File)
		if *d.dest, err = remote.Stat(ctx, req.Conn, downloadQuery(fileplan.Within(named.Path, name), false)); err != nil {
			return err
		}
	}
	switch {
	case d.dest.Exists && !d.dest.IsRegular():
		return fmt.Errorf("%s is not a regular file", d.dest.Path)
	case req.Check:
	case !d.dest.Exists && strings.HasSuffix(d.dest.Path, "/"), fileplan.LacksParent(d.dest):
		return fmt.Errorf("Destination %s does not exist", fileplan.ParentOf(d.dest.Path))
	}
	return nil
}

func downloadQuery(name string, expand bool) remote.Query {
	return remote.Query{Path: name, Expand: expand, Follow: true, Hash: "sha1"}
}

// save streams body to the file, and brings dest up to date. It returns the name of any backup.
func (d *download) save(ctx context.Context, req *action.Request, body io.Reader, want remote.Attrs, backup bool) (result.Outcome, string, error) {
	d.sha1 = value.NewHash("sha1")
	d.md5 = value.NewHash("md5")
	sums := io.MultiWriter(d.sha1, d.md5)
	if d.check != nil {
		sums = io.MultiWriter(sums, d.check)
	}
	d.body = io.TeeReader(body, sums)
	content, err := d.begin(req)
	if err == nil {
		write := remote.Change{Op: remote.Write, Path: d.dest.Path, Content: content, Attrs: fileplan.Inheriting(d.dest, want)}
		if d.dest.Target != "" {
			write.Attrs = fileplan.Replacing(d.dest, want)
		}
		if backup && d.dest.Exists && !req.Check {
			write.Backup = fileplan.BackupName(d.dest.Path)
		}
		// As in Ansible there is no diff: keys and tokens are fetched in this way.
		todo := fileplan.Plan{Changes: []remote.Change{write}}
		var out result.Outcome
		if out, err = todo.CarryOut(ctx, req, d.dest); err == nil {
			return out, write.Backup, nil
		}
	}
	if !errors.Is(err, errSameContent) {
		return result.Outcome{}, "", err
	}
	out, err := fileplan.AdjustOnly(ctx, req, d.dest, want)
	return out, "", err
}

// begin reads enough to judge a small file before anything is sent. In check
// mode, it reads whatever the prediction needs.
func (d *download) begin(req *action.Request) (io.Reader, error) {
	r := bufio.NewReaderSize(d, fileplan.MaxDiff+1)
	peeked, err := r.Peek(fileplan.MaxDiff + 1)
	switch {
	case err == io.EOF: //nolint:errorlint // A failure that wraps io.EOF is not the end.
		return strings.NewReader(string(peeked)), nil
	case err == nil && req.Check && d.dest.Exists:
		_, err = io.Copy(io.Discard, r)
		return r, err
	default:
		return r, err
	}
}
