package tmplfile

import (
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/format/vault"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
)

func TestRender(t *testing.T) {
	key := vault.Key{Password: "fake"}
	sealed, err := vault.Encrypt([]byte("sealed {{ n }}"), key)
	require.NoError(t, err)
	tree := files.Tree{Mount: fstest.MapFS{
		"role/templates/etc/a.j2": {Data: []byte("{{ ansible_managed }} {{ template_destpath }} {% include 'b' %} {% include 'c' %}\n")},
		"role/templates/etc/b":    {Data: []byte("beside")},
		"templates/c":             {Data: sealed},
	}}
	f := File{
		Name: "etc/a.j2", Dest: "/etc/a", Keys: vault.Keyring{key}, Vars: value.NewDict("n", 1),
		Files: files.Search{Tree: tree, Dirs: []string{"/drover-fs/role", "/drover-fs"}},
	}
	got, err := f.Render(jinja.Context{})
	require.NoError(t, err)
	require.Equal(t, "Ansible managed /etc/a beside sealed 1\n", got)

	got, err = f.Render(jinja.Context{Vars: overlay{top: value.NewDict("ansible_managed", "Mine", "n", 2)}})
	require.NoError(t, err)
	require.Equal(t, "Mine /etc/a beside sealed 1\n", got)

	f.Name = "absent"
	_, err = f.Render(jinja.Context{})
	require.ErrorIs(t, err, fs.ErrNotExist)
}

func TestHeaderCountsOnlyOnTheFirstLine(t *testing.T) {
	const text = "a\r\n#jinja2: lstrip_blocks: True\r\n"
	tree := files.Tree{Mount: fstest.MapFS{"a.j2": {Data: []byte(text)}}}
	got, err := File{Name: "a.j2", Files: files.Search{Tree: tree, Dirs: []string{"/drover-fs"}}}.Render(jinja.Context{})
	require.NoError(t, err)
	require.Equal(t, text, got)
}
