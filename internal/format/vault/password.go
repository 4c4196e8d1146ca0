package vault

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/controller/subproc"
)

// ReadPasswordFile returns the key that the file name holds or, if the file is
// executable, prints. A script whose name ends in -client is told the id with
// --vault-id. A file that is itself a vault is opened with earlier.
func ReadPasswordFile(ctx context.Context, tree files.Tree, name, id string, earlier ...Key) (Key, error) {
	name = tree.Abs(name)
	password, err := readPassword(ctx, tree, name, id, earlier)
	if err != nil {
		return Key{}, fmt.Errorf("vault password file %s: %w", name, err)
	}
	if len(password) == 0 {
		return Key{}, fmt.Errorf("vault password file %s: the password is empty", name)
	}
	return Key{ID: id, Password: string(password)}, nil
}

func readPassword(ctx context.Context, tree files.Tree, name, id string, earlier Keyring) ([]byte, error) {
	if subproc.IsExecutable(tree, name) {
		argv := []string{name}
		if strings.HasSuffix(strings.TrimSuffix(name, path.Ext(name)), "-client") {
			argv = append(argv, "--vault-id", cmp.Or(id, "default"))
		}
		out, err := subproc.Program{Argv: argv, MaxOutput: files.MaxStream}.Output(ctx)
		return bytes.Trim(out, "\r\n"), err
	}
	data, err := tree.ReadFile(name)
	if err != nil {
		return nil, err
	}
	data, err = earlier.Open(bytes.Trim(data, " \t\r\n\v\f"))
	return bytes.Trim(data, "\r\n"), err
}
