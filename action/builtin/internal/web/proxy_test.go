package web_test

import (
	"bufio"
	"crypto/tls"
	"encoding/binary"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action/builtin/internal/web"
	"github.com/drover/drover/internal/urllib"
)

// A secureSite echoes requests over TLS, and counts them.
type secureSite struct {
	*httptest.Server
	requests atomic.Int32
}

func startSecureSite(t testing.TB) *secureSite {
	site := &secureSite{}
	site.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		site.requests.Add(1)
		serveEcho(w, r)
	}))
	site.Config.ErrorLog = quiet
	site.StartTLS()
	t.Cleanup(site.Close)
	return site
}

// trustedBy returns options by which r trusts the site's certificate.
func (s *secureSite) trustedBy(r *route) web.Options {
	return web.Options{CAPath: r.write("ca", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})))}
}

// relay joins near to the site, until either hangs up.
func (s *secureSite) relay(near net.Conn) {
	far, err := net.Dial("tcp", s.Listener.Addr().String())
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(far, near)
		far.Close()
	}()
	_, _ = io.Copy(near, far)
}

// tunnel serves one CONNECT as a proxy that wants the login me:word.
func (s *secureSite) tunnel(conn net.Conn, r *bufio.Reader) {
	req, err := http.ReadRequest(r)
	if err != nil || req.Header.Get("Proxy-Authorization") != "Basic bWU6d29yZA==" {
		_, _ = io.WriteString(conn, "HTTP/1.1 407 Who\r\nContent-Length: 0\r\n\r\n")
		return
	}
	_, _ = io.WriteString(conn, "HTTP/1.1 200 Connected\r\n\r\n")
	s.relay(conn)
}

// startsTLS reports whether the client's first byte is that of a TLS hello.
func startsTLS(r *bufio.Reader) bool {
	const handshake = 22
	first, err := r.Peek(1)
	return err == nil && first[0] == handshake
}

// A peekedConn reads through the buffer that has seen its first bytes.
type peekedConn struct {
	net.Conn
	r *bufio.Reader
}

func (c peekedConn) Read(p []byte) (int, error) { return c.r.Read(p) }

// tlsOnly returns the address of a proxy that hands each hello to serve. Plain text fails the test.
func tlsOnly(t testing.TB, serve func(net.Conn)) string {
	return listen(t, func(conn net.Conn) {
		r := bufio.NewReader(conn)
		if startsTLS(r) {
			serve(peekedConn{conn, r})
		} else if r.Buffered() > 0 {
			t.Error("the proxy was spoken to in plain text")
		}
	})
}

func TestAProxyWithTLSIsToldNothingInPlainText(t *testing.T) {
	onEachRoute(t, func(r *route) {
		site := startSecureSite(r)
		r.env["https_proxy"] = "https://me:word@" + tlsOnly(r, func(conn net.Conn) {
			secured := tls.Server(conn, site.TLS)
			site.tunnel(secured, bufio.NewReader(secured))
		})
		for _, o := range []web.Options{site.trustedBy(r), {Insecure: true}} {
			got := r.echo(o, send("POST", site.URL, "once"))
			assert.Equal(r, "once", string(got.Body))
			assert.Empty(r, got.Header["Proxy-Authorization"])
			assert.EqualValues(r, 1, site.requests.Swap(0))
		}

		_, err := r.try(web.Options{}, get(site.URL))
		assert.ErrorContains(r, err, "CERTIFICATE_VERIFY_FAILED")
		r.env["SSL_CERT_FILE"] = site.trustedBy(r).CAPath
		assert.Equal(r, http.StatusOK, r.do(web.Options{}, get(site.URL)).Status)
	})
}

func TestAProxyThatFailsAtTLSIsToldNothingInPlainText(t *testing.T) {
	onEachRoute(t, func(r *route) {
		site := startSecureSite(r)
		for name, tt := range map[string]struct {
			serve func(net.Conn)
			want  string
		}{
			"silent":   {func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }, "begin https_proxy with http://"},
			"hangs up": {func(net.Conn) {}, "begin https_proxy with http://"},
			"alerts":   {func(conn net.Conn) { _, _ = io.WriteString(conn, "\x15\x03\x03\x00\x02\x02\x28") }, "handshake failure"},
		} {
			r.env["https_proxy"] = "https://me:word@" + tlsOnly(r, tt.serve)
			_, err := r.try(web.Options{Insecure: true, Timeout: time.Second}, get(site.URL))
			assert.ErrorContains(r, err, tt.want, name)
		}
	})
}

func TestAProxyThatAnswersInPlainTextIsAskedSo(t *testing.T) {
	onEachRoute(t, func(r *route) {
		site := startSecureSite(r)
		proxy := listen(r, func(conn net.Conn) {
			if in := bufio.NewReader(conn); startsTLS(in) {
				_, _ = io.WriteString(conn, "HTTP/1.1 400 Bad Request\r\n\r\n")
				_, _ = io.Copy(io.Discard, in)
			} else {
				site.tunnel(conn, in)
			}
		})
		r.env["https_proxy"] = "https://me:word@" + proxy
		assert.Equal(r, "once", string(r.echo(site.trustedBy(r), send("POST", site.URL, "once")).Body))
		assert.EqualValues(r, 1, site.requests.Load())

		r.env["https_proxy"] = "https://me:other@" + proxy
		_, err := r.try(site.trustedBy(r), get(site.URL))
		assert.ErrorContains(r, err, "<urlopen error Tunnel connection failed: 407")
	})
}

func TestASOCKSProxyCarriesRequests(t *testing.T) {
	onEachRoute(t, func(r *route) {
		site := startSecureSite(r)
		r.env["https_proxy"] = "socks5h://me:word@" + listen(r, func(conn net.Conn) {
			next := func(size int) []byte {
				data := make([]byte, size)
				_, _ = io.ReadFull(conn, data)
				return data
			}
			counted := func() string { return string(next(int(next(1)[0]))) }
			next(1)
			counted() // The ways to log in.
			_, _ = conn.Write([]byte{5, 2})
			next(1)
			assert.Equal(r, "me:word", counted()+":"+counted())
			_, _ = conn.Write([]byte{1, 0})
			next(4)
			assert.Equal(r, "localhost:443", counted()+":"+strconv.Itoa(int(binary.BigEndian.Uint16(next(2)))))
			_, _ = conn.Write([]byte{5, 0, 0, 1, 0, 0, 0, 0, 0, 0})
			site.relay(conn)
		})
		got := r.echo(web.Options{Insecure: true}, send("POST", "https://localhost/a", "once"))
		assert.Equal(r, []string{"/a", "once"}, []string{got.URI, string(got.Body)})
		require.EqualValues(r, 1, site.requests.Load())
	})
}

func TestWgetNeitherGoesRoundAProxyNorShowsItsPassword(t *testing.T) {
	onEachWget(t, func(r *route) {
		site := startSecureSite(r)
		r.env["https_proxy"] = "https://me:word@" + tlsOnly(r, func(net.Conn) {})
		_, err := r.try(web.Options{Insecure: true}, get(site.URL))
		unable, ok := errors.AsType[*urllib.UnableError](err)
		require.True(r, ok, err)
		assert.Equal(r, "use_proxy", unable.Option)
		assert.Zero(r, site.requests.Load())
	})
}
