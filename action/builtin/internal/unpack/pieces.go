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
	"github.com/drover/drover/internal/value"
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
	case w.format != archive.Zip:
		return fmt.Sprintf("_cut %s %d %d", name, at.Offset, at.Length)
	}
	command := "_cut_stored"
	if at.Deflated {
		command = "_inflate"
	}
	var ending strings.Builder
	for _, b := range binary.LittleEndian.AppendUint64(nil, uint64(p.Size)<<32|uint64(at.CRC32)) {
		fmt.Fprintf(&ending, `\%03o`, b)
	}
	return fmt.Sprintf("%s %s %d %d '%s'", command, name, at.Offset, at.Length, &ending)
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

// digest gives each regular file among entries its SHA1 and, unless all are right already, its piece.
func (w *workshop) digest(ctx context.Context, entries []*entry) error {
	files := slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return !e.Mode.IsRegular() || e.original != nil })
	wanted := make(map[int64]*entry, len(files))
	for _, e := range files {
		wanted[e.Extent.Offset] = e
	}
	same, err := w.allInPlace(ctx, wanted)
	if err != nil {
		return err
	}
	if same && len(wanted) == len(files) {
		for _, e := range files {
			e.SHA1 = e.found.Sum
		}
		return nil
	}

	// Files that are to lie together do so here, under their own names, so that one cp serves them all.
	folders := map[string]int{}
	var pieces []piece
	for _, e := range files {
		dir, base := path.Split(e.name)
		if folders[dir] == 0 {
			folders[dir] = len(folders) + 1
		}
		pieces = append(pieces, piece{&e.Member, strconv.Itoa(folders[dir]) + "/" + base})
	}
	// Damage to any member refuses the archive. A tar file's compression has shown it already.
	for i, m := range w.members {
		if w.format == archive.Zip && m.Mode.IsRegular() && wanted[m.Extent.Offset] == nil {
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

// allInPlace reports whether the destination has the content of every member. It finds that out with a few
// programs in all, if the target has a tar or an unzip to print the members one after another.
func (w *workshop) allInPlace(ctx context.Context, wanted map[int64]*entry) (bool, error) {
	var printing strings.Builder
	var names []string
	for _, m := range w.members {
		e := wanted[m.Extent.Offset]
		switch {
		case w.format == archive.Zip && m.Mode&fs.ModeSymlink != 0:
			printing.WriteString(onEach("cat --", names, "") + "printf %s " + quote.Word(m.Link) + "\n")
			names = nil
		case !m.Mode.IsRegular() || m.Link != "":
		case e == nil || !e.found.IsRegular() || e.found.Size != m.Size || e.found.Sum == "":
			return false, nil
		default:
			names = append(names, e.found.Path)
		}
	}
	printing.WriteString(onEach("cat --", names, ""))
	unpacker := "tar -xOf"
	if w.format == archive.Zip {
		unpacker = "unzip -p"
	}
	answers, err := w.run(ctx, "unset TAR_OPTIONS UNZIP UNZIPOPT\n_in_place() {\n"+printing.String()+":\n}\n"+
		`say archive; _digest `+unpacker+` "$_shop/archive"; say files; _digest _in_place`)
	// Tools that print nothing must not pass for tools that agree.
	nothing := value.Digest("sha1", nil)
	noContent := value.Digest("sha1", []byte("whole\n"))
	sum, _, whole := strings.Cut(answers["archive"], " ")
	return whole && len(sum) == len(nothing) && sum != nothing && sum != noContent && answers["archive"] == answers["files"], err
}
