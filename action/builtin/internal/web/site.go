package web

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/script"
	"github.com/drover/drover/internal/run/ability"
	"github.com/drover/drover/internal/urllib"
)

// A site is how a target is set up to reach the web.
type site struct {
	proxies urllib.Proxies
	// certFile and certDir are SSL_CERT_FILE and SSL_CERT_DIR.
	certFile, certDir string
	netrc             string
	// tool is "curl", "wget", "gnu-wget" or empty.
	tool string
	// stated reports that the connection gave all this, and authorities too.
	stated      bool
	authorities []byte
}

// surveyScript prints the fields of a site, parted by NULs. A tool on the task's PATH comes first.
var surveyScript = script.Tools +
	script.Adopt("http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY", "no_proxy", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR", "NETRC", "HOME") +
	`printf '%s\0' "${http_proxy-$HTTP_PROXY}" "${https_proxy-$HTTPS_PROXY}" "${no_proxy-$NO_PROXY}" "$SSL_CERT_FILE" "$SSL_CERT_DIR"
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
			proxies:  urllib.Proxies{HTTP: either("http_proxy"), HTTPS: either("https_proxy"), Except: either("no_proxy")},
			certFile: env["SSL_CERT_FILE"], certDir: env["SSL_CERT_DIR"], tool: network.HTTPTool,
			stated: true, authorities: network.Authorities,
		}, err
	}
	out, err := remote.Run(ctx, conn, connection.Cmd{Argv: script.Argv(surveyScript), Env: script.Env()})
	if err = cmp.Or(err, out.Err()); err != nil {
		return site{}, err
	}
	f := strings.SplitN(string(out.Stdout), "\x00", 7)
	if len(f) < 7 {
		return site{}, errors.New("the target's answer is garbled")
	}
	proxies := urllib.Proxies{HTTP: f[0], HTTPS: f[1], Except: f[2]}
	return site{proxies: proxies, certFile: f[3], certDir: f[4], tool: f[5], netrc: f[6]}, nil
}
