package web

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/script"
	"github.com/drover/drover/internal/run/ability"
)

// A site is how a target is set up to reach the web.
type site struct {
	httpProxy, httpsProxy, noProxy string
	certFile, netrc                string
	// tool is "curl", "wget", "gnu-wget" or empty.
	tool string
}

// surveyScript prints the fields of a site, parted by NULs. A tool on the task's PATH comes first.
var surveyScript = script.Tools +
	script.Adopt("http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY", "no_proxy", "NO_PROXY", "SSL_CERT_FILE", "NETRC", "HOME") +
	`printf '%s\0' "${http_proxy-$HTTP_PROXY}" "${https_proxy-$HTTPS_PROXY}" "${no_proxy-$NO_PROXY}" "$SSL_CERT_FILE"
choose() {
	if command -v curl >/dev/null; then printf curl
	elif wget --version >/dev/null 2>&1; then printf gnu-wget
	else command -v wget >/dev/null && printf wget
	fi
}
(` + script.TaskEnv + `choose) || choose
printf '\0'
_netrc=${NETRC:-$HOME/.netrc}
[ -f "$_netrc" ] && [ -r "$_netrc" ] || exit 0
while IFS= read -r _line || [ "$_line" ]; do printf '%s\n' "$_line"; done <"$_netrc"`

// StatedNetwork returns the target's setup if the connection states it, so that no script need find out.
func StatedNetwork(ctx context.Context, conn connection.Connection) (network ability.Network, stated bool, err error) {
	source, stated, err := connection.As[ability.NetworkSource](ctx, conn)
	if stated {
		network, err = source.TargetNetwork(ctx)
	}
	return network, stated, err
}

func survey(ctx context.Context, conn connection.Connection, env map[string]string) (site, error) {
	if network, stated, err := StatedNetwork(ctx, conn); stated || err != nil {
		either := func(name string) string { return cmp.Or(env[name], env[strings.ToUpper(name)]) }
		return site{
			httpProxy: either("http_proxy"), httpsProxy: either("https_proxy"), noProxy: either("no_proxy"),
			certFile: env["SSL_CERT_FILE"], tool: network.HTTPTool,
		}, err
	}
	out, err := remote.Run(ctx, conn, connection.Cmd{Argv: script.Argv(surveyScript), Env: script.Env()})
	if err = cmp.Or(err, out.Err()); err != nil {
		return site{}, err
	}
	f := strings.SplitN(string(out.Stdout), "\x00", 6)
	if len(f) < 6 {
		return site{}, errors.New("the target's answer is garbled")
	}
	return site{httpProxy: f[0], httpsProxy: f[1], noProxy: f[2], certFile: f[3], tool: f[4], netrc: f[5]}, nil
}

// proxyFor returns the proxy through which u is reached, or nil.
func (c *Client) proxyFor(u *url.URL) (*url.URL, error) {
	proxy := c.site.httpProxy
	if u.Scheme == "https" {
		proxy = c.site.httpsProxy
	}
	if proxy == "" || c.NoProxy || c.UnixSocket != "" || exempt(c.site.noProxy, u) {
		return nil, nil
	}
	if !strings.Contains(proxy, "://") {
		proxy = "http://" + proxy
	}
	parsed, err := url.Parse(proxy)
	if err != nil {
		return nil, fmt.Errorf("the target's %s_proxy is not a URL", u.Scheme)
	}
	return parsed, nil
}

// exempt reports whether a no_proxy list names u's host, a domain above it or a network that holds it.
func exempt(list string, u *url.URL) bool {
	addr, _ := netip.ParseAddr(u.Hostname()) // No network holds a name.
	for entry := range strings.SplitSeq(strings.ToLower(list), ",") {
		entry = strings.TrimLeft(strings.TrimSpace(entry), ".")
		if network, err := netip.ParsePrefix(entry); entry == "*" || err == nil && network.Contains(addr) {
			return true
		}
		for _, host := range []string{u.Hostname(), u.Host} {
			if entry != "" && strings.HasSuffix("."+strings.ToLower(host), "."+entry) {
				return true
			}
		}
	}
	return false
}

// readFirst returns the content of the first of the target's files that exists.
func (c *Client) readFirst(ctx context.Context, names ...string) ([]byte, bool, error) {
	const maxPEM = 16 << 20
	for _, name := range names {
		if name == "" {
			continue
		}
		f, err := remote.Stat(ctx, c.conn, remote.Query{Path: name, Expand: true, Follow: true, Read: maxPEM})
		if err != nil || f.IsRegular() {
			return f.Content, err == nil, err
		}
	}
	return nil, false, nil
}

func (c *Client) readOption(ctx context.Context, option, name string) ([]byte, error) {
	data, found, err := c.readFirst(ctx, name)
	if err == nil && !found {
		err = fmt.Errorf("%s: %s is not a file on the target", option, name)
	}
	return data, err
}

func (c *Client) tlsConfig(ctx context.Context) (config *tls.Config, err error) {
	config = &tls.Config{InsecureSkipVerify: c.Insecure}
	if !c.Insecure {
		if config.RootCAs, err = c.roots(ctx); err != nil {
			return nil, err
		}
	}
	if c.ClientCert == "" {
		return config, nil
	}
	cert, err := c.readOption(ctx, "client_cert", c.ClientCert)
	key := cert
	if err == nil && c.ClientKey != "" {
		key, err = c.readOption(ctx, "client_key", c.ClientKey)
	}
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return nil, fmt.Errorf("client_cert: %w", err)
	}
	config.Certificates = []tls.Certificate{pair}
	return config, nil
}

// roots returns the authorities that the target trusts or, if it has no bundle, nil for the controller's.
func (c *Client) roots(ctx context.Context) (pool *x509.CertPool, err error) {
	var pem []byte
	found := true
	if c.CAPath != "" {
		pem, err = c.readOption(ctx, "ca_path", c.CAPath)
	} else {
		pem, found, err = c.readFirst(ctx, c.site.certFile, "/etc/ssl/certs/ca-certificates.crt",
			"/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem")
	}
	if err != nil || !found {
		return nil, err
	}
	pool = x509.NewCertPool()
	if !pool.AppendCertsFromPEM(pem) && c.CAPath != "" {
		return nil, fmt.Errorf("ca_path: %s holds no certificate", c.CAPath)
	}
	return pool, nil
}
