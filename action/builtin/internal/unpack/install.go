package unpack

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/posix/scratch"
)

// installNew makes the plan's directories and nearly all its new files, and leaves the rest in the plan.
//
// A Write that copies a file of the target costs that ten programs, and an archive has thousands of files. A new one
// has no attributes to take over. So all those of a directory get theirs together, in a private folder within it.
func (w *workshop) installNew(ctx context.Context, todo *fileplan.Plan, entries []*entry) error {
	// Links may give two members one place.
	claims := map[string]int{}
	isNew := map[string]bool{}
	for _, e := range entries {
		claims[e.place]++
		isNew[e.piece] = !e.found.Exists
	}
	first := slices.IndexFunc(todo.Changes, func(c remote.Change) bool { return c.Op == remote.Write })
	if first < 0 {
		return nil
	}
	// Only the pieces are still of use, and Dest may need the room.
	if _, err := w.run(ctx, `rm -rf "$_shop/archive" "$_shop/download" "$_shop/unwanted"`); endsTheTask(ctx, err) {
		return err
	}
	rest := []remote.Change{todo.Changes[first]} // This one keeps the plan from being empty.
	byFolder := map[string][]remote.Change{}
	for _, c := range todo.Changes[first+1:] {
		// BusyBox's chown reads a group after a dot.
		if c.Op == remote.Write && isNew[c.From] && claims[c.Path] == 1 && !strings.Contains(c.Owner, ".") {
			byFolder[path.Dir(c.From)] = append(byFolder[path.Dir(c.From)], c)
		} else {
			rest = append(rest, c)
		}
	}
	if len(byFolder) == 0 {
		return nil
	}
	if err := remote.Apply(ctx, w.conn, todo.Changes[:first]...); err != nil {
		return err
	}
	var text strings.Builder
	text.WriteString(scratch.Functions + "_scratch_remove_at_exit\n_home=$PWD\n")
	for _, folder := range slices.Sorted(maps.Keys(byFolder)) {
		text.WriteString(installing(byFolder[folder]))
	}
	_, err := w.run(ctx, text.String())
	if endsTheTask(ctx, err) {
		return err
	}
	if err != nil {
		// Plain writes either succeed, or name the cause and the file in Dest.
		rest = todo.Changes[first:]
	}
	todo.Changes = rest
	return nil
}

// installing returns the lines that make new files in one directory, of pieces in one folder.
func installing(writes []remote.Change) string {
	var names []string
	// Owners go first, because chown clears set-id bits.
	owners := map[string][]string{}
	others := map[string][]string{}
	for _, c := range writes {
		name := "./" + path.Base(c.From)
		names = append(names, name)
		owners[chown(c.Attrs)] = append(owners[chown(c.Attrs)], name)
		touch := "TZ=UTC0 touch -c -m -t " + c.Mtime.UTC().Format("200601021504.05")
		others[touch] = append(others[touch], name)
		if c.Mode != "" {
			chmod := "chmod -- " + quote.Word(string(c.Mode))
			others[chmod] = append(others[chmod], name)
		}
	}
	delete(owners, "")
	dir, _ := path.Split(writes[0].Path)
	place := quote.Word(dir)
	if !path.IsAbs(dir) {
		place = `"$_home"/` + place
	}
	text := "_scratch_make " + place + " && cd -P " + quote.Word(path.Dir(writes[0].From)) + " || exit\n" +
		onEach("_copy", names, "") + `cd -P "$_scratch" || exit` + "\n"
	for _, commands := range []map[string][]string{owners, others} {
		for _, command := range slices.Sorted(maps.Keys(commands)) {
			text += onEach(command, commands[command], "")
		}
	}
	return text + onEach("mv -f", names, "..") + `cd / && rmdir "$_scratch" && _scratch= || exit` + "\n"
}

func chown(a remote.Attrs) string {
	switch {
	case a.Owner != "" && a.Group != "":
		return "chown -- " + quote.Word(a.Owner+":"+a.Group)
	case a.Owner != "":
		return "chown -- " + quote.Word(a.Owner)
	case a.Group != "":
		return "chgrp -- " + quote.Word(a.Group)
	}
	return ""
}
