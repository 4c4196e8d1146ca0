package urllib_test

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/urllib"
)

// FuzzReply has a server give the same reply to every request.
func FuzzReply(f *testing.F) {
	for _, reply := range []string{
		"HTTP/1.1 302 Found\r\nLocation: //é.test:81/../a b?c#d\r\nSet-Cookie: a=1; Path=/; Domain=h.test; Expires=1 Jan 2100 1:02\r\n\r\n",
		"HTTP/1.1 401 No\r\nWWW-Authenticate: Digest realm=\"r\", nonce=n, qop=auth, opaque=\"o\"\r\nWWW-Authenticate: Basic\r\n\r\n",
		"HTTP/1.1 100 On\n\nHTTP/1.1 200\nTransfer-Encoding: chunked\nContent-Disposition: a;\n filename*0*=utf-8''%C3; filename*1=\"b\"\n\n2;a\nok\n0\n\n",
		"HTTP/1.0 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: 3\r\n\r\n\x1f\x8b\x08",
	} {
		f.Add(reply, "http://h.test/a/b", "me:w@p.test", true)
		f.Add(reply, "https://u:p@[::1]:8/%", "socks5://p", false)
	}
	f.Fuzz(func(t *testing.T, reply, url, proxy string, eager bool) {
		start := urllib.Split(url)
		client := urllib.Client{
			Options: urllib.Options{Redirects: "all", Username: "me", Password: "word", ForceBasicAuth: eager},
			Proxies: urllib.Proxies{HTTP: proxy, HTTPS: proxy},
		}
		requests := 0
		client.Exchange = func(_ context.Context, req *urllib.Request) (*urllib.Response, error) {
			requests++
			if req.URL.Scheme != "file" {
				require.Regexp(t, `^[!-~]+$`, req.Target())
				for _, line := range req.Lines() {
					require.NotRegexp(t, "[\r\n\x00]", line[1])
				}
			}
			if req.Header["authorization"] != nil {
				require.Equal(t, start.Hostname(), req.URL.Hostname(), "the password has left its server")
			}
			return urllib.ReadResponse(io.NopCloser(strings.NewReader(reply)), req)
		}
		resp, err := client.Do(t.Context(), urllib.Request{Method: "GET", URL: start})
		require.LessOrEqual(t, requests, 2*(1+10*4), "each of Python's 40 redirects may meet one demand for the password")
		if err == nil {
			_, _ = io.Copy(io.Discard, resp.Body)
			urllib.Param(resp.Header.Get("content-disposition"), "filename")
		}
	})
}
