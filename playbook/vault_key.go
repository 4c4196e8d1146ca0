package playbook

import (
	"context"
	"strings"

	"github.com/drover/drover/internal/format/vault"
)

// VaultKey is a vault password and its id, which may be empty. As in Ansible,
// the id is only a hint: every key is tried.
type VaultKey struct {
	ID       string
	Password string `secret:"true"`
}

// String names the key without showing its password.
func (k VaultKey) String() string { return vault.Key(k).String() }

// VaultKey returns the password that a file holds or, if it is executable, prints.
// source is "id@file" or "file", as for --vault-id.
func (l *Loader) VaultKey(ctx context.Context, source string) (VaultKey, error) {
	id, file, named := strings.Cut(source, "@")
	if !named {
		id = "default"
		file = source
	}
	s := l.session()
	key, err := vault.ReadPasswordFile(ctx, s.tree, s.abs(file), id, s.keys...)
	return VaultKey(key), public(err)
}
