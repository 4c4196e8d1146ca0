package unpack

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/action/builtin/internal/archive"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/posix/quote"
)

// A piece is a member's content as a file in the workshop.
type piece struct {
	*archive.Member
	name string // below the workshop, in a folder
}

// workers is how many members the target cuts out at once. Each costs it a program or more.
const workers = 4

// cut makes the pieces, and returns what the query says of each.
func (w *workshop) cut(ctx context.Context, pieces []piece, ask remote.Query) ([]remote.File, error) {
	if len(pieces) == 0 {
		return nil, nil
	}
	const blockSize = 4096
	var shares [workers]strings.Builder
	var folders []string
	queries := make([]remote.Query, len(pieces))
	for i, p := range pieces {
		if w.room -= min(p.Size, w.room) + blockSize; w.room < 0 {
			return nil, errors.New("the temporary folder has too little room")
		}
		folders = append(folders, path.Dir(p.name))
		shares[i%workers].WriteString(w.cutting(p) + "\n")
		queries[i] = ask
		queries[i].Path = w.Path + "/" + p.name
	}
	slices.Sort(folders)
	text := "_begin\n" + onEach("mkdir", slices.Compact(folders), "") + "_jobs= _failed=\n"
	for i := range min(workers, len(pieces)) {
		text += "{\n" + shares[i].String() + "} &\n" + `_jobs="$_jobs $!"` + "\n"
	}
	text += `for _job in $_jobs; do wait $_job || _failed=1; done; [ ! "$_failed" ] || exit 1`
	if _, err := w.run(ctx, text); err != nil {
		return nil, err
	}
	found, err := remote.Observe(ctx, w.conn, queries...)
	for i, f := range found {
		if f.Err != nil || !f.IsRegular() || f.Size != pieces[i].Size {
			return nil, cmp.Or(f.Err, fmt.Errorf("the member %q is incomplete", pieces[i].Name))
		}
	}
	return found, err
}

// cutting returns the command that makes p.
func (w *workshop) cutting(p piece) string {
	name := quote.Word(p.name)
	at := p.Extent
	switch {
	case p.Size == 0 && at.Length == 0 && at.CRC32 == 0:
		return "_empty " + name
	case !w.zipped():
		return fmt.Sprintf("_cut %s %d %d", name, at.Offset, at.Length)
	}
	command := "_cut_stored"
	if at.Deflated {
		command = "_inflate"
	}
	return fmt.Sprintf("%s %s %d %d '%s'", command, name, at.Offset, at.Length, gzipEnding(at.CRC32, p.Size))
}

// gzipEnding returns a checksum and a size as they end a gzip file, in octal escapes.
func gzipEnding(sum uint32, size int64) string {
	var ending strings.Builder
	for _, b := range binary.LittleEndian.AppendUint64(nil, uint64(size)<<32|uint64(sum)) {
		fmt.Fprintf(&ending, `\%03o`, b)
	}
	return ending.String()
}

// onEach returns lines that run command on all the names, and then last, as few times as their length allows.
func onEach(command string, names []string, last string) string {
	const maxOperands = 32 << 10
	var text strings.Builder
	for len(names) > 0 {
		n := 0
		for size := 0; n < len(names) && size < maxOperands; n++ {
			size += len(names[n]) + 8
		}
		fmt.Fprintf(&text, "%s %s %s || exit\n", command, quote.Words(names[:n]...), last)
		names = names[n:]
	}
	return text.String()
}

// readLinks gives a zip file's symbolic links their text.
func (w *workshop) readLinks(ctx context.Context) error {
	var links []piece
	for i := range w.members {
		if w.members[i].Mode&fs.ModeSymlink != 0 {
			links = append(links, piece{&w.members[i], "links/" + strconv.Itoa(i)})
		}
	}
	found, err := w.cut(ctx, links, remote.Query{Read: archive.MaxZipLink})
	for i, f := range found {
		links[i].Link = string(f.Content)
	}
	return err
}

// digest gives each regular file among entries its SHA1 and, unless it is known to be in place, its piece.
func (w *workshop) digest(ctx context.Context, entries []*entry) error {
	files := slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return !e.Mode.IsRegular() || e.original != nil })
	if err := w.findInPlace(ctx, files); err != nil {
		return err
	}
	files = slices.DeleteFunc(files, func(e *entry) bool { return e.SHA1 != "" })

	// Files that are to lie together do so here, under their own names, so that one cp serves them all.
	folders := map[string]int{}
	wanted := map[int64]bool{}
	var pieces []piece
	for _, e := range files {
		wanted[e.Extent.Offset] = true
		dir, base := path.Split(e.name)
		if folders[dir] == 0 {
			folders[dir] = len(folders) + 1
		}
		pieces = append(pieces, piece{&e.Member, strconv.Itoa(folders[dir]) + "/" + base})
	}
	// Damage to any member refuses the archive. A tar file's compression, or flatten, has shown it already.
	for i, m := range w.members {
		if w.zipped() && m.Mode.IsRegular() && !wanted[m.Extent.Offset] {
			pieces = append(pieces, piece{&w.members[i], "unwanted/" + strconv.Itoa(i)})
		}
	}
	found, err := w.cut(ctx, pieces, remote.Query{Hash: "sha1"})
	if err != nil {
		return err
	}
	for i, e := range files {
		e.SHA1 = found[i].Sum
		e.piece = found[i].Path
	}
	return nil
}
