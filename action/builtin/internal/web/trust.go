package web

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"strings"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/posix/script"
	"github.com/drover/drover/internal/urllib"
	"github.com/drover/drover/internal/urllib/certs"
)

// listAuthorities returns shell text that sets "$@" to the target's files of authorities, after
// /dev/null so that it is never empty. Unless all is set, it lists the bundle alone.
func (c *Client) listAuthorities(all bool) string {
	places := certs.PlacesFor(c.site.certFile, c.site.certDir)
	// No name may pass for an option.
	word := func(path string) string {
		if !strings.HasPrefix(path, "/") {
			path = "./" + path
		}
		return quote.Word(path)
	}
	var bundles, more []string
	for _, bundle := range places.Bundles {
		bundles = append(bundles, word(bundle))
	}
	for _, folder := range places.Folders {
		for _, pattern := range folder.Patterns {
			more = append(more, word(folder.Path)+"/"+pattern)
		}
	}
	const add = `; do [ -f "$_name" ] && [ -r "$_name" ] && set -- "$@" "$_name"`
	text := "set -- /dev/null\nfor _name in " + strings.Join(bundles, " ") + add + " && break; done\n"
	if all {
		text += "for _name in " + strings.Join(more, " ") + add + "; done\n"
	}
	return text
}

// gatherAuthorities returns shell text that puts all that the target trusts in $_scratch/authorities, for a tool.
func (c *Client) gatherAuthorities() string {
	pick := func(kind string) string {
		return `sed -n -e 's/^.*-----BEGIN /-----BEGIN /' -e '/^-----BEGIN ` + kind + `-----/,/^-----END /p' "$@" >>"$_scratch/authorities" || exit` + "\n"
	}
	// OpenSSL's own form counts only in the bundle. Red Hat keeps a file of it in a folder, with certificates that are not for servers.
	return c.listAuthorities(false) + pick("TRUSTED CERTIFICATE") + c.listAuthorities(true) + pick("CERTIFICATE")
}

// authorities is the target's [certs.Store]. Nothing of the controller's is ever in it.
func (c *Client) authorities(ctx context.Context, all bool) ([]byte, error) {
	if c.CAPath != "" {
		pem, err := c.readOption(ctx, "ca_path", c.CAPath)
		if err == nil && !bytes.Contains(pem, []byte("CERTIFICATE-----")) {
			err = fmt.Errorf("ca_path: %s holds no certificate", c.CAPath)
		}
		return pem, err
	}
	if c.site.stated {
		return c.site.authorities, nil
	}
	text := script.Tools + c.listAuthorities(all) + `cat "$@" && printf '\0'`
	out, err := remote.Run(ctx, c.conn, connection.Cmd{Argv: script.Argv(text), Env: script.Env()})
	if err = cmp.Or(err, out.Err()); err != nil {
		return nil, fmt.Errorf("reading the target's authorities: %w", err)
	}
	pem, whole := bytes.CutSuffix(out.Stdout, []byte{0})
	if !whole {
		return nil, errors.New("the list of the target's authorities is incomplete")
	}
	return pem, nil
}

func (c *Client) readOption(ctx context.Context, option, name string) ([]byte, error) {
	const maxPEM = 16 << 20
	f, err := remote.Stat(ctx, c.conn, remote.Query{Path: name, Expand: true, Follow: true, Read: maxPEM})
	if err == nil && !f.IsRegular() {
		err = fmt.Errorf("%s: %s is not a file on the target", option, name)
	}
	return f.Content, err
}

func (c *Client) clientCert(ctx context.Context) (*tls.Certificate, error) {
	cert, err := c.readOption(ctx, "client_cert", c.ClientCert)
	key := cert
	if err == nil && c.ClientKey != "" {
		key, err = c.readOption(ctx, "client_key", c.ClientKey)
	}
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(cert, key)
	switch {
	case err == nil:
		return &pair, nil
	case strings.HasPrefix(err.Error(), "x509: "): // It is a certificate, and OpenSSL may read it.
		return nil, &urllib.UnableError{Option: "client_cert", Err: err}
	}
	return nil, fmt.Errorf("client_cert: %w", err)
}
