package web_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action/builtin/internal/web"
	"github.com/drover/drover/internal/urllib"
)

func TestNoSecretIsInAToolsArguments(t *testing.T) {
	server := startServer(t)
	t.Run("curl", func(t *testing.T) {
		r := withTool(t, "curl", "curl")
		options := web.Options{Options: urllib.Options{Header: map[string]string{"A": "hidden"}}}
		assert.Equal(t, "hidden", string(r.echo(options, send("POST", server+"/echo?hidden", "hidden")).Body))
		assert.NotContains(t, strings.Join(r.arguments, " "), "hidden")
	})
	t.Run("wget", func(t *testing.T) {
		r := withTool(t, "wget", "wget")
		assert.Equal(t, "/echo?hidden", r.echo(web.Options{}, get(server+"/echo?hidden")).URI)
		assert.NotContains(t, strings.Join(r.arguments, " "), "hidden")
	})
}

func TestWgetTellsWhereItWasRedirected(t *testing.T) {
	server := startServer(t)
	onEachWget(t, func(r *route) {
		got := r.do(web.Options{}, get(server+"/to/302?url=/gzip"))
		assert.Equal(r, []string{"unpacked", server + "/gzip"}, []string{got.text, got.URL.String()})
	})
}

func TestWgetRefusesWhatItCannotHonour(t *testing.T) {
	url := startServer(t) + "/echo"
	onEachWget(t, func(r *route) {
		refused := func(o web.Options, req urllib.Request) string {
			_, err := r.try(o, req)
			unsupported, ok := errors.AsType[*urllib.UnableError](err)
			require.True(r, ok, err)
			return unsupported.Option
		}
		assert.Equal(r, "method", refused(web.Options{}, send("POST", url, "")))
		assert.Equal(r, "body", refused(web.Options{}, send("GET", url, "text")))
		for option, o := range map[string]web.Options{
			"headers":          {Options: urllib.Options{Header: map[string]string{"X-Token": "t"}}},
			"url_username":     {Options: urllib.Options{Username: "me"}},
			"url_password":     {Options: urllib.Options{Username: "me", ForceBasicAuth: true}},
			"no_log":           {Secret: true},
			"follow_redirects": {Options: urllib.Options{Redirects: "none"}},
			"ca_path":          {CAPath: "ca"},
			"client_cert":      {ClientCert: "cert"},
			"unix_socket":      {UnixSocket: r.dir + "/socket"},
		} {
			assert.Equal(r, option, refused(o, get(url)))
		}
	})
}
