package search

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/web"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
)

// keepContaining returns those of the files whose content matches, in their order.
func (j *searcher) keepContaining(ctx context.Context, req *action.Request, files []remote.File) (kept []remote.File, err error) {
	var small []remote.File
	matched := map[string]bool{}
	for _, f := range files {
		if f.Size <= fileplan.MaxWhole {
			small = append(small, f)
		} else if matched[f.Path], err = j.searchLarge(ctx, req, f.Path); err != nil {
			return nil, err
		}
	}
	err = fileplan.ReadEach(ctx, req, small, func(i int, read *remote.File) (err error) {
		switch name := small[i].Path; {
		case errors.Is(read.Err, fs.ErrPermission), read.Err != nil && read.IsRegular() && read.Blocks == 0:
			// Many of the kernel's files refuse to be read. Unlike those on a failing disk, they hide no content.
			j.skip(name, read.Err)
		case read.Err != nil:
			return read.Err
		case len(read.Content) > fileplan.MaxWhole: // It has grown.
			matched[name], err = j.searchLarge(ctx, req, name)
		case read.IsRegular():
			matched[name], err = j.search(string(read.Content))
		}
		return err
	})
	for _, f := range files {
		if matched[f.Path] {
			kept = append(kept, f)
		}
	}
	return kept, err
}

// search reports whether text, which is a whole file or some of its lines, matches.
func (j *searcher) search(text string) (bool, error) {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	if j.ReadWholeFile {
		m, err := j.contains.Search(text)
		return m != nil, err
	}
	for line := range strings.Lines(text) {
		if m, err := j.contains.Match(line); m != nil || err != nil {
			return m != nil, err
		}
	}
	return false, nil
}

// searchLarge streams a file that is too large to hold, until a line matches.
func (j *searcher) searchLarge(ctx context.Context, req *action.Request, name string) (bool, error) {
	if j.ReadWholeFile {
		return false, option.Refuse(actionName, "read_whole_file", fileplan.TooLarge(name).Error())
	}
	f, err := remote.Stat(ctx, req.Conn, remote.Query{Path: name})
	if err != nil || !f.IsRegular() {
		return false, err
	}
	if !f.Readable {
		j.skip(name, &fs.PathError{Op: "read", Path: name, Err: fs.ErrPermission})
		return false, nil
	}
	content := web.Pipe(ctx, func(ctx context.Context, w io.Writer) error { return connection.Download(ctx, req.Conn, name, w) })
	defer content.Close()
	lines := bufio.NewReaderSize(content, 1<<20)
	var line []byte
	for {
		part, readErr := lines.ReadSlice('\n')
		line = append(line, part...)
		switch {
		case len(line) > fileplan.MaxWhole:
			return false, option.Refuse(actionName, "contains", fmt.Sprintf("%s has a line longer than %d MiB", name, fileplan.MaxWhole>>20))
		case errors.Is(readErr, bufio.ErrBufferFull):
			continue
		case readErr != nil && !errors.Is(readErr, io.EOF):
			return false, readErr
		}
		if found, err := j.search(string(line)); found || err != nil || readErr != nil {
			return found, err
		}
		line = line[:0]
	}
}
