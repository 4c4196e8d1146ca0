package web_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action/builtin/internal/web"
)

func TestTheTargetsProxyIsUsed(t *testing.T) {
	server, proxy := startServer(t), startServer(t)
	test := func(r *route) {
		// A proxy is asked for the whole URL.
		proxied := func(o web.Options) bool { return r.echo(o, get(server+"/echo")).URI == server+"/echo" }
		r.env["http_proxy"] = strings.TrimPrefix(proxy, "http://")
		assert.True(r, proxied(web.Options{}))
		assert.False(r, proxied(web.Options{NoProxy: true}))
		for list, want := range map[string]bool{
			"a.test, 127.0.0.1": false, "127.0.0.0/8": false, "*": false, strings.TrimPrefix(server, "http://"): false,
			"27.0.0.1,a.test": true, "127.0.0.1:1": true, ",": true,
		} {
			r.env["no_proxy"] = list
			assert.Equal(r, want, proxied(web.Options{}), list)
		}
	}
	onEachRoute(t, test)
	onEachWget(t, test)
}

func TestTheTargetsSocketIsUsed(t *testing.T) {
	dir, err := os.MkdirTemp("", "s") // A socket's path must be short.
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(dir)) })
	listener, err := net.Listen("unix", dir+"/s")
	require.NoError(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler()}}
	server.Start()
	t.Cleanup(server.Close)
	onEachRoute(t, func(r *route) {
		assert.Equal(r, "localhost", r.echo(web.Options{UnixSocket: dir + "/s"}, get("http://localhost/echo")).Host)
	})
}

func TestTheTargetsCertificatesAreUsed(t *testing.T) {
	server := httptest.NewUnstartedServer(handler())
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.Config.ErrorLog = quiet
	server.StartTLS()
	t.Cleanup(server.Close)
	keyBytes, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	certText := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	keyText := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyBytes}))

	onEachRoute(t, func(r *route) {
		cert, key := r.write("cert", certText), r.write("key", keyText)
		try := func(o web.Options) error {
			_, err := r.try(o, get(server.URL+"/echo"))
			return err
		}
		assert.ErrorContains(r, try(web.Options{ClientCert: cert, ClientKey: key}), "certificate", "the server is not trusted")
		assert.Error(r, try(web.Options{CAPath: cert}), "the client has no certificate")
		assert.ErrorContains(r, try(web.Options{CAPath: r.dir + "/absent"}), "absent")
		assert.NoError(r, try(web.Options{CAPath: cert, ClientCert: cert, ClientKey: key}))
		assert.NoError(r, try(web.Options{Insecure: true, ClientCert: r.write("both", certText+keyText)}))
		r.env["SSL_CERT_FILE"] = cert
		assert.NoError(r, try(web.Options{ClientCert: cert, ClientKey: key}))
	})
}
