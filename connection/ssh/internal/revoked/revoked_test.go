package revoked_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/drover/drover/connection/ssh/internal/revoked"
	"github.com/drover/drover/internal/dev/testenv"
)

func TestListsOfSSHKeygen(t *testing.T) {
	testenv.Integration(t)
	t.Chdir(t.TempDir())
	sh := func(script string) error { return exec.Command("sh", "-ec", script).Run() }
	require.NoError(t, sh(`for key in ca other plain; do ssh-keygen -q -t ed25519 -N '' -f $key; done
for n in 0 1 5 6 7 900 5000; do cp plain.pub $n.pub; ssh-keygen -q -s ca -h -I id$n -z $n -n h $n.pub; done`))
	keys := map[string]ssh.PublicKey{}
	for _, name := range strings.Fields("plain other 0-cert 1-cert 5-cert 6-cert 7-cert 900-cert 5000-cert") {
		text, err := os.ReadFile(name + ".pub")
		require.NoError(t, err)
		keys[name], _, _, _, err = ssh.ParseAuthorizedKey(text)
		require.NoError(t, err)
	}
	found := 0
	for _, tt := range []struct{ authority, lines string }{
		{"ca.pub", ""},
		{"ca.pub", "serial: 5\nserial: 5000"},
		{"ca.pub", "serial: 6-900"},
		{"ca.pub", "serial: 1\nserial: 3\nserial: 5\nserial: 7\nserial: 9\nserial: 12"}, // It becomes a bitmap.
		{"ca.pub", "id: id0\nid: id7"},
		{"other.pub", "serial: 1-9000\nid: id0"},
		{"none", "id: id6"},
		{"ca.pub", "key: $(cat plain.pub)"},
		{"ca.pub", "sha1: $(cat ca.pub)"},
		{"ca.pub", "sha256: $(cat other.pub)"},
	} {
		require.NoError(t, sh(fmt.Sprintf(`rm -f list; echo "%s" >spec; ssh-keygen -q -k -f list -s %s spec`, tt.lines, tt.authority)))
		for name, key := range keys {
			got, err := revoked.InFile("list", key)
			require.NoError(t, err)
			assert.Equal(t, sh("ssh-keygen -Q -f list "+name+".pub") != nil, got, "%s in %q", name, tt.lines)
			if got {
				found++
			}
		}
	}
	assert.Equal(t, 27, found)

	whole, err := os.ReadFile("list")
	require.NoError(t, err)
	const header = 44 // A list that ends there is whole, and empty.
	for size := 1; size < len(whole); size++ {
		require.NoError(t, os.WriteFile("cut", whole[:size], 0o600))
		_, err := revoked.InFile("cut", keys["plain"])
		assert.Equal(t, size != header, err != nil, "cut to %d bytes: %v", size, err)
	}
}
