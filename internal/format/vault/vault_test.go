package vault

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/controller/files"
)

var right = Key{Password: "fake-password"}

// testdata/prod.vault was written by ansible-vault 2.20.3.
func TestOpensAnsiblesVault(t *testing.T) {
	data, err := os.ReadFile("testdata/prod.vault")
	require.NoError(t, err)
	for _, form := range [][]byte{data, bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))} {
		plain, err := NewSecret(string(form), Keyring{{ID: "prod", Password: "wrong"}, right}).Reveal()
		require.NoError(t, err)
		require.Equal(t, "héllo\n", plain)
	}
	_, err = Decrypt(data, nil)
	require.ErrorIs(t, err, ErrNoKeys)
	_, err = Decrypt(data, Keyring{{ID: "prod", Password: "wrong"}})
	require.ErrorIs(t, err, ErrWrongKey)
	_, err = Decrypt(data[:101], Keyring{right})
	require.ErrorIs(t, err, errDamaged)
}

func TestRoundTrip(t *testing.T) {
	for id, header := range map[string]string{"": "1.1;AES256\n", "dev": "1.2;AES256;dev\n"} {
		for _, size := range []int{0, 15, 16, 1000} {
			sealed, err := Encrypt(make([]byte, size), Key{ID: id, Password: right.Password})
			require.NoError(t, err)
			require.True(t, strings.HasPrefix(string(sealed), "$ANSIBLE_VAULT;"+header))
			plain, err := Keyring{right}.Open(sealed)
			require.NoError(t, err)
			require.Equal(t, make([]byte, size), plain)
		}
	}
}

func TestReadPasswordFile(t *testing.T) {
	read := func(name, content string, mode os.FileMode) (Key, error) {
		name = filepath.Join(t.TempDir(), name)
		require.NoError(t, os.WriteFile(name, []byte(content), mode))
		return ReadPasswordFile(t.Context(), files.Tree{}, name, "dev")
	}
	key, err := read("plain", " a b \r\n", 0o600)
	require.NoError(t, err)
	require.Equal(t, Key{ID: "dev", Password: "a b"}, key)
	key, err = read("get.sh", "#!/bin/sh\necho got$#", 0o700)
	require.NoError(t, err)
	require.Equal(t, "got0", key.Password)
	key, err = read("get-client.sh", "#!/bin/sh\necho \"got $*\"", 0o700)
	require.NoError(t, err)
	require.Equal(t, "got --vault-id dev", key.Password)
	_, err = read("fails", "#!/bin/sh\necho locked >&2; exit 2", 0o700)
	require.ErrorContains(t, err, "exit status 2: locked")
	_, err = read("empty", "\n", 0o600)
	require.ErrorContains(t, err, "empty")
}
