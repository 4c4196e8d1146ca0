package builtin

import (
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/webtask"
	"github.com/drover/drover/internal/run/scope"
)

// HTTPOptions are the options that [GetURL] and [URI] share. Their requests leave
// from the target and use its proxies, authorities and files. They go over the
// connection if that is a connection.NetDialer, and otherwise through curl or wget.
type HTTPOptions struct {
	Headers map[string]string
	// UnredirectedHeaders are not sent after a redirect. Authorization never follows one to another server.
	UnredirectedHeaders []string
	// HTTPAgent is "ansible-httpget" by default.
	HTTPAgent string `arg:"http_agent"`
	// Username and Password answer a demand for Basic or Digest authentication.
	Username string `arg:"url_username,alias=user|username"`
	Password string `arg:"url_password,secret,alias=password"`
	// ForceBasicAuth sends them without waiting for one.
	ForceBasicAuth bool
	// ClientCert and ClientKey are PEM files. The first may hold the key too.
	ClientCert, ClientKey string
	// Nil means true for each of these. Decompress undoes a gzip Content-Encoding.
	ValidateCerts, UseProxy, UseNetrc, Decompress *bool
	// Timeout bounds each wait for the server. The default is 10 seconds for GetURL and 30 for URI.
	Timeout time.Duration
}

// declareSecrets has the run mask the request's credentials, which a result holds in
// its URL and a server may echo. The tag on Password does not cover a direct call of Run.
func (o HTTPOptions) declareSecrets(req *action.Request, urls ...string) {
	secrets := scope.Of(req.Vars).Task().Secrets
	secrets.AddLogin(o.Username, o.Password)
	for _, address := range urls {
		secrets.AddURL(address)
	}
	for name, text := range o.Headers {
		secrets.AddHeader(name, text)
	}
}

func (o HTTPOptions) shared() webtask.Options {
	return webtask.Options{
		Headers:             o.Headers,
		UnredirectedHeaders: o.UnredirectedHeaders,
		HTTPAgent:           o.HTTPAgent,
		Username:            o.Username,
		Password:            o.Password,
		ForceBasicAuth:      o.ForceBasicAuth,
		ClientCert:          o.ClientCert,
		ClientKey:           o.ClientKey,
		ValidateCerts:       o.ValidateCerts,
		UseProxy:            o.UseProxy,
		UseNetrc:            o.UseNetrc,
		Decompress:          o.Decompress,
		Timeout:             o.Timeout,
	}
}
