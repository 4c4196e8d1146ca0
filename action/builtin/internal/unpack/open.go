package unpack

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"

	"github.com/drover/drover/action/builtin/internal/archive"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/action/builtin/internal/source"
	"github.com/drover/drover/action/builtin/internal/webtask"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/script"
)

// read lists the members that are wanted. What it opens is closed when ctx ends.
func (j *unpacking) read(ctx context.Context) error {
	file, err := j.open(ctx)
	if err != nil {
		return err
	}
	j.format = archive.Sniff(file)
	if j.format == archive.XZ || j.format == archive.Zstd {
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
		return option.Refuse(actionName, "src", err.Error())
	case err != nil:
		return fmt.Errorf("%s is not a tar or zip file, or is damaged: %w", j.Src, err)
	}
	return j.choose(members)
}

func (j *unpacking) open(ctx context.Context) (*io.SectionReader, error) {
	switch {
	case j.isURL() && !j.from.IsRegular():
		return spool(ctx, func(w io.Writer) error { return webtask.Stream(ctx, j.req, actionName, j.Src, j.ValidateCerts, w) })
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

// decompress uses the controller's program for the format or, if it has none, the target's.
func (j *unpacking) decompress(ctx context.Context, file *io.SectionReader) (*io.SectionReader, error) {
	program := string(j.format)
	plain, err := spool(ctx, func(w io.Writer) (err error) {
		var stderr bytes.Buffer
		var exit connection.Exit
		onTarget := probe.Cmd(script.Theirs+`exec_theirs "$1" -dc`, program)
		onTarget.Stdin = file
		onTarget.Stdout = w
		onTarget.Stderr = &stderr
		if local := exec.CommandContext(ctx, program, "-dc"); local.Err == nil {
			local.Stdin = file
			local.Stdout = w
			local.Stderr = &stderr
			if err = local.Run(); local.ProcessState != nil && local.ProcessState.ExitCode() > 0 && stderr.Len() > 0 {
				exit.Code = local.ProcessState.ExitCode()
				err = nil
			}
		} else if exit, err = j.req.Conn.Exec(ctx, &onTarget); exit.Code == 127 {
			return fmt.Errorf("%s needs %s, which neither the controller nor the target has", j.Src, program)
		}
		if err = cmp.Or(err, remote.Output{Code: exit.Code, Stderr: stderr.Bytes()}.Err()); err != nil {
			return fmt.Errorf("decompressing %s: %w", j.Src, err)
		}
		return nil
	})
	// Either machine's xz may be BusyBox's, which passes over the usual kind of checksum.
	if err == nil && j.format == archive.XZ {
		if err := archive.VerifyXZ(ctx, file, plain); err != nil {
			return nil, fmt.Errorf("decompressing %s: %w", j.Src, err)
		}
	}
	return plain, err
}

// spool keeps what fill writes in a private file on the controller, until ctx ends.
func spool(ctx context.Context, fill func(io.Writer) error) (*io.SectionReader, error) {
	file, err := os.CreateTemp("", ".drover-")
	if err != nil {
		return nil, err
	}
	unlinked := os.Remove(file.Name()) == nil // Windows refuses while it is open.
	context.AfterFunc(ctx, func() {
		file.Close()
		if !unlinked {
			_ = os.Remove(file.Name()) // There is nobody left to tell.
		}
	})
	if err := fill(file); err != nil {
		return nil, err
	}
	size, err := file.Seek(0, io.SeekCurrent)
	return io.NewSectionReader(file, 0, size), err
}
