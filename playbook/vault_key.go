package playbook

import (
	"cmp"
	"context"
	"strings"

	"github.com/drover/drover/internal/format/vault"
)

// VaultKey is a vault password and its id, which may be empty. As in Ansible,
// the id is only a hint: every key is tried, unless Config.VaultIDMatch is set.
type VaultKey struct {
	ID       string
	Password string `secret:"true"`
}

// String names the key without showing its password.
func (k VaultKey) String() string { return vault.Key{ID: k.ID}.String() }

// VaultKey returns the password that a file holds or, if it is executable, prints.
// source is "id@file" or "file", as for --vault-id.
func (l *Loader) VaultKey(ctx context.Context, source string) (VaultKey, error) {
	id, file, named := strings.Cut(source, "@")
	if !named {
		id = l.Config.vaultIdentity()
		file = source
	}
	s := l.session()
	key, err := vault.ReadPasswordFile(ctx, s.tree, s.abs(file), id, s.keys...)
	return VaultKey{ID: key.ID, Password: key.Password}, public(err)
}

func (c *Config) vaultIdentity() string { return cmp.Or(c.VaultIdentity, "default") }

// vaultKey returns k, limited to its own vaults if the configuration says so.
func (c *Config) vaultKey(k VaultKey) vault.Key {
	key := vault.Key{ID: k.ID, Password: k.Password}
	if c.VaultIDMatch {
		key.ID = cmp.Or(k.ID, c.vaultIdentity())
		key.Unnamed = c.vaultIdentity()
	}
	return key
}
