package memfs_test

import (
	"context"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/drovertest/internal/memfs"
)

// fake is a connection that has files and nothing else.
type fake struct {
	connection.Connection
	memfs.View
}

// A step is a change with paths below a root, and with text for its content.
type step struct {
	op         remote.Op
	path, from string
	text       string
	mode       remote.Mode
}

// start is the tree on which each scenario begins. Its modes do not depend on the umask.
var start = []step{
	{op: remote.Mkdir, path: "d", mode: "0755"},
	{op: remote.Mkdir, path: "d/inner", mode: "0750"},
	{op: remote.Mkdir, path: "empty", mode: "0755"},
	{op: remote.Write, path: "d/f", text: "old", mode: "0640"},
	{op: remote.Write, path: "g", text: "other", mode: "0600"},
	{op: remote.Link, path: "hard", from: "d/f"},
	{op: remote.Symlink, path: "to-d", from: "d"},
	{op: remote.Symlink, path: "to-f", from: "d/f"},
	{op: remote.Symlink, path: "dangling", from: "nowhere"},
	{op: remote.Symlink, path: "loop", from: "loop"},
}

func (s step) apply(ctx context.Context, conn connection.Connection, root string) error {
	change := remote.Change{Op: s.op, Path: root + "/" + s.path, From: s.from, Attrs: remote.Attrs{Mode: s.mode}}
	if s.from != "" && s.op != remote.Symlink {
		change.From = root + "/" + s.from
	}
	if s.text != "" {
		change.Content = strings.NewReader(s.text)
	}
	return remote.Apply(ctx, conn, change)
}

// outcome makes the starting tree, takes the step, and describes all that is then under root.
func outcome(t *testing.T, conn connection.Connection, root string, s step) []string {
	for _, first := range start {
		require.NoError(t, first.apply(t.Context(), conn, root))
	}
	lines := []string{fmt.Sprint("failed: ", s.apply(t.Context(), conn, root) != nil)}
	top, err := remote.Stat(t.Context(), conn, remote.Query{Path: root, Depth: -1})
	require.NoError(t, err)
	var queries []remote.Query
	for _, entry := range top.Entries {
		queries = append(queries, remote.Query{Path: entry.Path, Read: 100})
	}
	files, err := remote.Do(t.Context(), conn, &remote.Request{Queries: queries})
	require.NoError(t, err)
	for _, f := range files {
		line := fmt.Sprintf("%s %v %q -> %s", strings.TrimPrefix(f.Path, root), f.Mode, f.Content, f.Target)
		if f.IsRegular() {
			line += fmt.Sprint(f.Links, " links")
		}
		lines = append(lines, line)
	}
	return lines
}

func TestChangesEndAsOnARealDisk(t *testing.T) {
	conn, err := local.Dialer{}.Dial(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, conn.Close()) })
	for name, s := range map[string]step{
		"replace a file":              {op: remote.Write, path: "d/f", text: "new"},
		"write through a linked dir":  {op: remote.Write, path: "to-d/inner/../new", text: "new", mode: "0604"},
		"write over a link":           {op: remote.Write, path: "to-f", text: "new", mode: "0600"},
		"write over a directory":      {op: remote.Write, path: "d", text: "new"},
		"write below a file":          {op: remote.Write, path: "g/new", text: "new"},
		"write below nothing":         {op: remote.Write, path: "absent/new", text: "new"},
		"write through nothing":       {op: remote.Write, path: "absent/../new", text: "new"},
		"write below a loop":          {op: remote.Write, path: "loop/new", text: "new"},
		"copy":                        {op: remote.Write, path: "g", from: "to-f"},
		"copy nothing":                {op: remote.Write, path: "g", from: "dangling"},
		"mkdir over a file":           {op: remote.Mkdir, path: "g"},
		"mkdir over a link to a dir":  {op: remote.Mkdir, path: "to-d"},
		"mkdir over a dangling link":  {op: remote.Mkdir, path: "dangling"},
		"mkdir below a dangling link": {op: remote.Mkdir, path: "dangling/new"},
		"mkdir through a link":        {op: remote.Mkdir, path: "to-d/../new/", mode: "0700"},
		"remove through nothing":      {op: remote.Remove, path: "absent/../g"},
		"remove a tree":               {op: remote.Remove, path: "d"},
		"remove a link":               {op: remote.Remove, path: "to-d"},
		"remove nothing":              {op: remote.Remove, path: "absent/f"},
		"link over a file":            {op: remote.Link, path: "g", from: "d/f"},
		"link a directory":            {op: remote.Link, path: "new", from: "d"},
		"symlink over a link":         {op: remote.Symlink, path: "to-d", from: "g"},
		"symlink over a directory":    {op: remote.Symlink, path: "empty", from: "g"},
		"rename a tree":               {op: remote.Rename, path: "empty/moved", from: "d"},
		"rename over a file":          {op: remote.Rename, path: "d/f", from: "g"},
		"rename over a directory":     {op: remote.Rename, path: "d", from: "g"},
		"rename a tree over a file":   {op: remote.Rename, path: "g", from: "d"},
		"rename a tree into itself":   {op: remote.Rename, path: "d/inner/moved", from: "d"},
		"rename nothing":              {op: remote.Rename, path: "new", from: "absent"},
		"change a shared file's mode": {op: remote.SetAttrs, path: "hard", mode: "u+x,g="},
		"change nothing's mode":       {op: remote.SetAttrs, path: "absent", mode: "0600"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, outcome(t, conn, t.TempDir(), s), outcome(t, fake{View: memfs.NewLenient().AsRoot()}, "/srv", s))
		})
	}
}

func TestAWriteStatesWhatItRead(t *testing.T) {
	conn := fake{View: memfs.NewLenient().AsRoot()}
	require.NoError(t, conn.WriteFile("app/f", "seen", remote.Attrs{Mode: "0640"}))
	seen, err := remote.Stat(t.Context(), conn, remote.Query{Path: "~/app/f", Expand: true, Hash: "sha1"})
	require.NoError(t, err)
	edit := func(text string) error {
		return remote.Apply(t.Context(), conn, remote.Change{
			Op: remote.Write, Path: seen.Path, Content: strings.NewReader(text), IfUnchanged: &seen, Backup: "/tmp/backup",
		})
	}
	require.NoError(t, edit("first"))
	assert.ErrorIs(t, edit("second"), remote.ErrChanged)
	for name, want := range map[string]string{"/root/app/f": "first", "/tmp/backup": "seen"} {
		f := conn.Lstat(name)
		assert.Equal(t, []any{want, fs.FileMode(0o640)}, []any{string(f.Content), f.Mode})
	}
}
