package builtin_test

import (
	"compress/gzip"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// An echoed request is what the site's /echo answers with.
type echoed struct {
	Method, URI, Host, Body string
	Header                  http.Header
}

func siteHandler(t testing.TB) http.Handler {
	big, mux := noise(600<<10), http.NewServeMux()
	echo := func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "application/problem+json")
		_ = json.NewEncoder(w).Encode(map[string]any{"method": r.Method, "uri": r.RequestURI, "host": r.Host, "body": string(body), "header": r.Header})
	}
	mux.HandleFunc("/echo", echo)
	mux.HandleFunc("/files/{name}", func(w http.ResponseWriter, r *http.Request) {
		content := map[string]string{"small": "hello\n", "big": big, "app.tgz": string(tarOf(t, "app/f=f")),
			"SUMS": "SHA256 (small) = " + value.Digest("sha256", []byte("hello\n")) + "\n"}[r.PathValue("name")]
		http.ServeContent(w, r, "", archiveTime, strings.NewReader(content))
	})
	mux.HandleFunc("/to/{status}", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "session", Value: "1", Path: "/"})
		w.Header().Set("Location", r.URL.Query().Get("url"))
		w.WriteHeader(map[string]int{"302": 302, "307": 307}[r.PathValue("status")])
	})
	mux.HandleFunc("/named", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", `attachment; filename="../../offered"`)
		w.Header().Set("Content-Encoding", "gzip")
		for _, name := range []string{"Changed", "Failed", "Ansible-Facts", "Status", "X-Own"} {
			w.Header().Set(name, "true")
		}
		compressed := gzip.NewWriter(w)
		fmt.Fprint(compressed, "unpacked")
		compressed.Close()
	})
	mux.HandleFunc("/price", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=windows-1252")
		fmt.Fprint(w, "caf\xe9: 2 \x80")
	})
	mux.HandleFunc("/short", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(len(big)+1))
		fmt.Fprint(w, big)
	})
	mux.HandleFunc("/silent", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	mux.HandleFunc("/basic", func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "me" || password != `s3"cr\t$x` {
			w.Header().Set("WWW-Authenticate", `Basic realm="r"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		echo(w, r)
	})
	return mux
}

func startSite(t testing.TB) string {
	server := httptest.NewServer(siteHandler(t))
	t.Cleanup(server.Close)
	return server.URL
}

// offline keeps this machine's proxies and passwords out of the rig's requests.
func (r *fileRig) offline() *fileRig {
	r.env = map[string]any{"http_proxy": "", "https_proxy": "", "no_proxy": "", "NETRC": r.at("netrc")}
	return r
}

// onEachRoute runs test locally, and in integration tests over OpenSSH's forwarding and through curl.
func onEachRoute(t *testing.T, test func(r *fileRig, site string)) {
	t.Parallel()
	site := startSite(t)
	t.Run("local", func(t *testing.T) { test(localRig(t).offline(), site) })
	for name, forwarding := range map[string]string{"forwarded": "yes", "curl": "no"} {
		t.Run(name, func(t *testing.T) {
			server := testenv.SSHD(t, testenv.Options{Config: []string{"AllowTcpForwarding " + forwarding, "AllowStreamLocalForwarding " + forwarding}})
			test(rigThrough(t, server.Dialer()).offline(), site)
		})
	}
}

func (r *fileRig) echo(u builtin.URI) echoed {
	r.Helper()
	e, err := result.Get[echoed](r.ok(u), "json")
	require.NoError(r, err)
	return e
}

func checkDownloads(r *fileRig, site string) {
	r.converges(builtin.GetURL{URL: site + "/files/big", Dest: r.at("big"), Mode: "0600"})
	r.ok(builtin.GetURL{URL: site + "/files/big", Dest: r.at("big"), Force: true})
	assert.True(r, noise(600<<10) == r.read("big"))

	r.write("small", "newer, but wrong")
	assert.Equal(r, 304, decodeAs[builtin.GetURLResult](r, r.ok(builtin.GetURL{URL: site + "/files/small", Dest: r.at("small")})).StatusCode)
	r.converges(builtin.GetURL{URL: site + "/files/small", Dest: r.at("small"), Checksum: "sha256:" + site + "/files/SUMS"})
	r.converges(builtin.GetURL{URL: site + "/named", Dest: r.dir})
	assert.Equal(r, "unpacked", r.read("offered"))
	r.converges(builtin.GetURL{URL: site + "/files/a%2Bb?c", Dest: r.dir})
	r.converges(builtin.Unarchive{Src: site + "/files/app.tgz", RemoteSrc: true, Dest: r.dir})

	r.fails(builtin.GetURL{URL: site + "/files/big", Dest: r.at("small"), Checksum: "md5:00"}, "did not match 00")
	r.fails(builtin.GetURL{URL: site + "/short", Dest: r.at("small")}, "")
	r.fails(builtin.GetURL{URL: site + "/absent", Dest: r.at("small")}, "HTTP Error 404: Not Found")
	assert.Equal(r, "hello\n", r.read("small"))
	assert.Equal(r, []string{"a%2Bb", "app", "app/f", "big", "offered", "small"}, r.names("."))
}

func TestGetURL(t *testing.T) { onEachRoute(t, checkDownloads) }

func TestGetURLThroughWget(t *testing.T) {
	site := startSite(t)
	for name, rig := range map[string]func(*testing.T) *fileRig{
		"busybox": func(t *testing.T) *fileRig {
			return remoteRig(t, busyBoxServer(t, "AllowTcpForwarding no").Dialer()).offline()
		},
		"gnu": func(t *testing.T) *fileRig {
			server := testenv.SSHD(t, testenv.Options{Config: []string{"AllowTcpForwarding no"}, Setup: `mount --bind /dev/null "$(command -v curl)"`})
			return rigThrough(t, server.Dialer()).offline()
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig(t)
			checkDownloads(r, site)
			res := decodeAs[builtin.URIResult](t, r.ok(builtin.URI{URL: site + "/to/302?url=/files/small", ReturnContent: true}))
			assert.Equal(t, []any{"hello\n", site + "/files/small", true}, []any{res.Content, res.URL, res.Redirected})
			r.fails(builtin.URI{URL: site + "/silent", HTTPOptions: builtin.HTTPOptions{Timeout: time.Second}}, "timed out")
			r.fails(builtin.URI{URL: site + "/echo", Method: "POST"}, "Unsupported parameters for (uri) module: method")
			r.fails(builtin.URI{URL: site + "/echo", HTTPOptions: builtin.HTTPOptions{Headers: map[string]string{"X-Token": "t"}}}, "module: headers")
		})
	}
}

func TestURISendsWhatItIsGiven(t *testing.T) {
	onEachRoute(t, func(r *fileRig, site string) {
		got := r.echo(builtin.URI{URL: site + "/echo?a=[1] {2}", Method: "patch", Body: map[string]any{"a": "é"}, BodyFormat: "json",
			HTTPOptions: builtin.HTTPOptions{Headers: map[string]string{"x-odd": "`a` $b \"c\" \\", "Host": "other"}}})
		assert.Equal(r, []string{"PATCH", "/echo?a=[1]%20{2}", "other", `{"a": "\u00e9"}`, "application/json", "`a` $b \"c\" \\"},
			[]string{got.Method, got.URI, got.Host, got.Body, got.Header.Get("Content-Type"), got.Header.Get("X-Odd")})

		assert.Equal(r, "null", r.echo(builtin.URI{URL: site + "/echo", Method: "POST", BodyFormat: "json"}).Body)

		form := builtin.URI{URL: site + "/echo", Method: "POST", Body: map[string]any{"a": []int{1, 2}, "b": "x &y"}, BodyFormat: "form-urlencoded"}
		assert.Equal(r, "a=1&a=2&b=x+%26y", r.echo(form).Body)
		text := strings.Repeat("@line\r\n", 50_000)
		form.BodyFormat, form.Body = "form-multipart", map[string]any{"f": map[string]any{"filename": "f.bin"}}
		form.FS = fstest.MapFS{"f.bin": {Data: []byte(text)}}
		assert.True(r, strings.Contains(r.echo(form).Body, "filename=\"f.bin\"\r\nContent-Type: application/octet-stream\r\n\r\n"+text))
		r.write("upload", text)
		assert.True(r, text == r.echo(builtin.URI{URL: site + "/to/307?url=/echo", Method: "PUT", Src: r.at("upload"), RemoteSrc: true, FollowRedirects: "all"}).Body)

		r.fails(builtin.URI{URL: site + "/echo", HTTPOptions: builtin.HTTPOptions{Headers: map[string]string{"A": "1\nB: 2"}}}, "line break")
		assert.EqualValues(r, "6", r.ok(builtin.URI{URL: site + "/files/small", Method: "HEAD"}).Data["content_length"])
	})
}

func TestURIReportsTheResponse(t *testing.T) {
	onEachRoute(t, func(r *fileRig, site string) {
		price := decodeAs[builtin.URIResult](t, r.ok(builtin.URI{URL: site + "/price", ReturnContent: true}))
		assert.Equal(t, "café: 2 €", price.Content)

		res := r.ok(builtin.URI{URL: site + "/named", ReturnContent: true})
		assert.Equal(r, []any{"unpacked", "true", 200, false, nil}, []any{res.Data["content"], res.Data["x_own"], res.Data["status"], res.Data["changed"], res.Data["ansible_facts"]})

		moved := decodeAs[builtin.URIResult](r, r.fails(builtin.URI{URL: site + "/to/302?url=/echo", Method: "POST"}, "Status code was 302 and not [200]: HTTP Error 302: Found"))
		assert.Equal(r, []string{site + "/echo", "session=1"}, []string{moved.Location, moved.CookiesString})
		got := r.echo(builtin.URI{URL: site + "/to/302?url=/echo", Method: "POST", Body: "b", FollowRedirects: "all",
			HTTPOptions: builtin.HTTPOptions{Headers: map[string]string{"A": "1", "B": "2"}, UnredirectedHeaders: []string{"a"}}})
		assert.Equal(r, []string{"GET", "", "session=1", "", "2"}, []string{got.Method, got.Body, got.Header.Get("Cookie"), got.Header.Get("A"), got.Header.Get("B")})
		r.fails(builtin.URI{URL: site + "/to/302?url=file://" + r.at("f")}, `a URL of type "file" is not allowed`)

		save := builtin.URI{URL: site + "/echo", Dest: r.at("saved"), Force: true}
		assert.NotNil(r, r.changes(save).Data["json"])
		r.ok(save)
		r.ok(builtin.URI{URL: site + "/absent", Creates: r.at("saved")})
		r.ok(builtin.URI{URL: site + "/silent", StatusCode: []int{-1}, HTTPOptions: builtin.HTTPOptions{Timeout: 50 * time.Millisecond}})
	})
}

// Package web tests what these options do. Here each only has to reach it.
func TestURIPassesOnItsOptions(t *testing.T) {
	r := localRig(t).offline()
	site := startSite(t)
	login := builtin.HTTPOptions{Username: "me", Password: `s3"cr\t$x`}
	assert.Equal(t, "b", r.echo(builtin.URI{URL: site + "/basic", Method: "POST", Body: "b", HTTPOptions: login}).Body)
	login.ForceBasicAuth = true
	assert.NotEmpty(t, r.echo(builtin.URI{URL: site + "/echo", HTTPOptions: login}).Header["Authorization"])

	r.write("netrc", "machine 127.0.0.1 login me password s3\"cr\\t$x\n")
	r.ok(builtin.URI{URL: site + "/basic"})
	r.fails(builtin.URI{URL: site + "/basic", HTTPOptions: builtin.HTTPOptions{UseNetrc: new(false)}}, "401")

	r.env["http_proxy"] = startSite(t)
	assert.Equal(t, site+"/echo", r.echo(builtin.URI{URL: site + "/echo"}).URI)
	assert.Equal(t, "/echo", r.echo(builtin.URI{URL: site + "/echo", HTTPOptions: builtin.HTTPOptions{UseProxy: new(false)}}).URI)
	r.fails(builtin.URI{URL: site + "/echo", UnixSocket: r.at("no-socket")}, "Status code was -1")
}

func TestURIPassesOnItsCertificates(t *testing.T) {
	server := httptest.NewUnstartedServer(siteHandler(t))
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	r := localRig(t).offline()
	r.write("cert", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	r.write("key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))

	url := server.URL + "/echo"
	identity := builtin.HTTPOptions{ClientCert: r.at("cert"), ClientKey: r.at("key")}
	r.fails(builtin.URI{URL: url, HTTPOptions: identity}, "certificate")
	r.ok(builtin.URI{URL: url, CAPath: r.at("cert"), HTTPOptions: identity})
	identity.ValidateCerts = new(false)
	r.changes(builtin.GetURL{URL: url, Dest: r.at("f"), HTTPOptions: identity})
}

func TestLostLinkIsNotTheEndOfADownload(t *testing.T) {
	r, relay := relayedRig(t)
	// With no length, only the closing of the connection ends this body.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Transfer-Encoding", "identity")
		fmt.Fprint(w, "half")
		w.(http.Flusher).Flush()
		time.Sleep(100 * time.Millisecond)
		relay.Cut()
		<-req.Context().Done()
	}))
	defer server.Close()
	r.offline().ends(result.Unreachable, builtin.GetURL{URL: server.URL, Dest: r.at("f")})
	r.ends(result.Unreachable, builtin.URI{URL: server.URL, ReturnContent: true, StatusCode: []int{200, -1}})
	assert.Empty(t, r.names("."))
}
