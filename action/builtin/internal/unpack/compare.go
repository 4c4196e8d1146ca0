package unpack

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/action/builtin/internal/archive"
	"github.com/drover/drover/internal/value"
)

// fanOut is into how many groups one that differs is split. Cutting out so many files costs less than another round.
const fanOut = 16

// findInPlace gives their SHA1 to those of the files whose content it finds in the destination. It compares whole
// groups, each with a few programs, and splits those that differ. It may miss files that are next to one that does.
func (w *workshop) findInPlace(ctx context.Context, files []*entry) error {
	if w.zipped() {
		return nil
	}
	var alike []*entry
	for _, e := range files {
		switch {
		case !e.found.IsRegular() || e.found.Size != e.Size || e.found.Sum == "":
		case e.Size == 0:
			e.SHA1 = value.Digest("sha1", nil)
		default:
			alike = append(alike, e)
		}
	}
	if len(alike) == 0 {
		return nil
	}
	slices.SortFunc(alike, func(a, b *entry) int { return cmp.Compare(a.Extent.Offset, b.Extent.Offset) })
	previous := w.previousContents()
	for groups := [][]*entry{alike}; len(groups) > 0; {
		var text strings.Builder
		for i, group := range groups {
			text.WriteString(w.comparing(i, group, previous))
		}
		answers, err := w.run(ctx, text.String())
		if err != nil {
			return err
		}
		var differing [][]*entry
		for i, group := range groups {
			members := answers["members"+strconv.Itoa(i)]
			switch {
			case !digestsContent(members):
			case members == answers["files"+strconv.Itoa(i)]:
				for _, e := range group {
					e.SHA1 = e.found.Sum
				}
			case len(group) > fanOut:
				differing = slices.AppendSeq(differing, slices.Chunk(group, max(fanOut, (len(group)+fanOut-1)/fanOut)))
			}
		}
		groups = differing
	}
	return nil
}

// previousContents maps the offset of each member that has content to that of the one before it.
func (w *workshop) previousContents() map[int64]int64 {
	previous := map[int64]int64{}
	var last int64
	for _, m := range w.members {
		if m.Size > 0 {
			previous[m.Extent.Offset] = last
			last = m.Extent.Offset
		}
	}
	return previous
}

// comparing returns the lines that print the digest of a group's members, and that of its files in the destination.
func (w *workshop) comparing(number int, group []*entry, previous map[int64]int64) string {
	var parts strings.Builder
	var names []string
	var start int64
	for i, e := range group {
		names = append(names, e.found.Path)
		offset := e.Extent.Offset
		from := offset
		to := offset + e.Size
		if !w.flat {
			from -= archive.BlockSize
			to += -to & (archive.BlockSize - 1)
		}
		if i == 0 || previous[offset] != group[i-1].Extent.Offset {
			start = from
		}
		if i == len(group)-1 || previous[group[i+1].Extent.Offset] != offset {
			fmt.Fprintf(&parts, "_bytes %d %d || exit\n", start, to-start)
		}
	}
	return fmt.Sprintf("_parts() {\n%s}\n_files() {\n%s}\nsay members%d; _digest _contents %s _parts; say files%[3]d; _digest _files\n",
		&parts, onEach("cat --", names, ""), number, w.format)
}

// digestsContent reports whether _digest had anything to read. Tools that print nothing must not pass for tools that agree.
func digestsContent(answer string) bool {
	nothing := value.Digest("sha1", nil)
	sum, _, whole := strings.Cut(answer, " ")
	return whole && len(sum) == len(nothing) && sum != nothing && sum != value.Digest("sha1", []byte("whole\n"))
}
