package urllib_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/drover/drover/internal/urllib"
)

// What Ansible also does is compared with it in action/builtin. These tests have the rest.

func read(reply string) (*urllib.Response, error) {
	return urllib.ReadResponse(io.NopCloser(strings.NewReader(reply)), &urllib.Request{Method: "GET"})
}

// converse returns the requests that a GET of url makes when it gets these header lines in redirects, and then a success.
func converse(t *testing.T, c *urllib.Client, url string, redirects ...string) (seen []*urllib.Request, err error) {
	c.Redirects = "all"
	c.Exchange = func(_ context.Context, req *urllib.Request) (*urllib.Response, error) {
		reply := "HTTP/1.1 200 OK\r\n\r\n"
		if len(seen) < len(redirects) {
			reply = "HTTP/1.1 302 Found\r\n" + redirects[len(seen)] + "\r\n\r\n"
		}
		seen = append(seen, req)
		return urllib.ReadResponse(io.NopCloser(strings.NewReader(reply)), req)
	}
	_, err = c.Do(t.Context(), urllib.Request{Method: "GET", URL: urllib.Split(url)})
	return seen, err
}

func TestURLsThatPythonRefusesAreEscaped(t *testing.T) {
	for url, want := range map[string]string{
		"http://h/a b/é%2F?c d":    "http://h/a%20b/%C3%A9%2F?c%20d",
		"http://Bücher.test:80/":   "http://xn--bcher-kva.test:80/",
		"http://straße.test":       "http://strasse.test/",
		"http://me@a.test:p@ss@h/": "http://h/",
	} {
		assert.Equal(t, want, urllib.Split(url).Absolute())
	}
	seen, err := converse(t, &urllib.Client{Options: urllib.Options{ForceBasicAuth: true}}, "http://me@a.test:p@ss@h/")
	require.NoError(t, err)
	assert.Equal(t, "Basic bWVAYS50ZXN0OnBAc3M=", seen[0].Header.Get("authorization"))
}

func TestAHostThatCouldBeMisreadIsRefused(t *testing.T) {
	for _, host := range []string{"a%0d%0aB", "a%2Fb", "a%40b", `a\b`, "a b", "a%23", "a:1:2", "a:65536", "a:-1", "[::1]x", "me:hidden/word@a"} {
		seen, err := converse(t, &urllib.Client{}, "http://"+host+"/")
		require.ErrorContains(t, err, "not valid", host)
		assert.NotContains(t, err.Error(), "hidden")
		assert.Empty(t, seen)
		seen, err = converse(t, &urllib.Client{}, "http://h/", "Location: http://"+host+"/")
		require.Error(t, err, host)
		assert.Len(t, seen, 1)
	}
}

func TestAServerCannotWriteARequestsLines(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		odd := rapid.StringOf(rapid.RuneFrom([]rune("\r\n\t\x00 :/.?#%@;=é[a")))
		seen, _ := converse(t, &urllib.Client{}, "http://h/a/b", "Set-Cookie: a"+odd.Draw(rt, "cookie")+"\r\nLocation: "+odd.Draw(rt, "location"))
		for _, req := range seen {
			require.Regexp(rt, `^/[!-~]*$`, req.Target())
			for _, line := range req.Lines() {
				require.NotRegexp(rt, "[\r\n\x00]", line[1])
			}
		}
	})
}

func TestCookiesStayWithTheirDomain(t *testing.T) {
	for _, tt := range []struct{ cookie, next, want string }{
		{"a=1", "http://www.a.test:81", "a=1"},
		{"a=1", "http://a.test", ""},
		{"a=1; Domain=.A.test", "http://b.a.test", "a=1"},
		{"a=1; Domain=a.test", "http://bada.test", ""},
		{"a=1; Domain=test", "http://b.test", ""},
		{"a=1; Domain=b.test", "http://b.test", ""},
		{"a=1; Secure", "https://www.a.test", "a=1"},
	} {
		seen, err := converse(t, &urllib.Client{}, "http://www.a.test/", "Set-Cookie: "+tt.cookie+"\r\nLocation: "+tt.next)
		require.NoError(t, err)
		assert.Equal(t, tt.want, seen[1].Header.Get("cookie"), tt)
	}
	seen, err := converse(t, &urllib.Client{}, "http://h/", "Set-Cookie: a=1\r\nLocation: /b", "Set-Cookie: a=; Max-Age=0\r\nLocation: /c")
	require.NoError(t, err)
	assert.Equal(t, []string{"a=1", ""}, []string{seen[1].Header.Get("cookie"), seen[2].Header.Get("cookie")})
}

func TestATasksCredentialsDoNotFollowARedirectElsewhere(t *testing.T) {
	for next, want := range map[string]string{"https://A.test:443/": "ac", "https://a.test:8443/": "c", "http://a.test/": "c", "https://b.test/": ""} {
		client := &urllib.Client{Options: urllib.Options{Header: map[string]string{"Authorization": "a", "Cookie": "c"}}}
		seen, err := converse(t, client, "https://a.test/", "Location: "+next)
		require.NoError(t, err)
		assert.Equal(t, want, seen[1].Header.Get("authorization")+seen[1].Header.Get("cookie"), next)
	}
}

func TestAProxysLoginIsNotSentThroughItsTunnel(t *testing.T) {
	client := &urllib.Client{
		Options: urllib.Options{Header: map[string]string{"Proxy-Authorization": "own"}},
		Proxies: urllib.Proxies{HTTP: "socks5://me:word@p", HTTPS: "me:word@p"},
	}
	for url, address := range map[string]string{"https://h/": "p:443", "http://h/": "p:1080"} {
		seen, err := converse(t, client, url)
		require.NoError(t, err)
		assert.Equal(t, []string{address, "/"}, []string{seen[0].Proxy.Address, seen[0].Target()})
		for _, line := range seen[0].Lines() {
			assert.NotEqual(t, "Proxy-Authorization", line[0])
		}
	}
}

func TestABodyThatMayNotBeTheContentIsAnError(t *testing.T) {
	const chunked = "Transfer-Encoding: chunked\r\n\r\n"
	for _, rest := range []string{
		chunked, chunked + "5\r\nok", chunked + "2\r\nok\r\n0", chunked + "1\r\nok\r\n0\r\n\r\n", chunked + "-1\r\n", chunked + "ffffffffffffffffff\r\n",
		chunked + strings.Repeat("0", 1<<17), "Transfer-Encoding: gzip, chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n", "no colon\r\nContent-Length: 3\r\n\r\nok",
	} {
		resp, err := read("HTTP/1.1 200 OK\r\n" + rest)
		require.NoError(t, err)
		_, err = io.ReadAll(resp.Body)
		assert.Error(t, err, "%.80q", rest)
	}
}

func TestChunksAreNeverTakenForContent(t *testing.T) {
	for _, lines := range []string{"Transfer-Encoding: chunked ", "Transfer-Encoding : identity, chunked", "no colon\r\nTransfer-Encoding: chunked"} {
		resp, err := read("HTTP/1.1 200 OK\r\n" + lines + "\r\n\r\n1\r\no\r\n1\r\nk\r\n0\r\n\r\n")
		require.NoError(t, err)
		assert.NoError(t, iotest.TestReader(resp.Body, []byte("ok")), lines)
	}
}

func TestAnEndlessHeadIsRefused(t *testing.T) {
	for _, piece := range []string{"a", "A: 1\r\n", "\r\nHTTP/1.1 100 Continue\r\n"} {
		_, err := read("HTTP/1.1 100 Continue\r\n" + strings.Repeat(piece, urllib.MaxHead/len(piece)+1))
		assert.ErrorContains(t, err, "headers are longer than")
	}
}

func TestAnExtendedParameterIsDecoded(t *testing.T) {
	for value, want := range map[string]string{
		"a; n*=UTF-8''%C3%A9%20x":             "é x",
		"a; n*=iso-8859-1'en'%E9":             "é",
		"a; n*0*=utf-8''%C3; n*1*=%A9; n*2=%": "é%",
		`a; m="; n=no"; n=yes`:                "yes",
	} {
		assert.Equal(t, want, urllib.Param(value, "n"), value)
	}
}

func upload(t *testing.T, handler http.HandlerFunc, size int64, body io.Reader) (*urllib.Response, error) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	direct := urllib.Direct{Timeout: time.Minute, Dial: func(ctx context.Context, address string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	}}
	open := func() (io.ReadCloser, error) { return io.NopCloser(body), nil }
	return direct.Exchange(t.Context(), &urllib.Request{Method: "PUT", URL: urllib.Split(server.URL), Body: open, Size: size})
}

func TestAnAnswerThatCutsAnUploadShortIsRead(t *testing.T) {
	const size = 32 << 20
	refuse := func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusRequestEntityTooLarge) }
	resp, err := upload(t, refuse, size, strings.NewReader(strings.Repeat("a", size)))
	require.NoError(t, err)
	defer resp.Body.Close()
	assert.Equal(t, http.StatusRequestEntityTooLarge, resp.Status)
}

func TestABodyOfAnotherSizeIsAnError(t *testing.T) {
	accept := func(http.ResponseWriter, *http.Request) { t.Error("the request has arrived") }
	for want, body := range map[string]io.Reader{
		"after 1 of 2 bytes": strings.NewReader("a"), "grown": strings.NewReader("abc"), "unreadable": iotest.ErrReader(errors.New("unreadable")),
	} {
		_, err := upload(t, accept, 2, body)
		assert.ErrorContains(t, err, want)
	}
}

func TestAHeadOfTooManyLinesIsRefused(t *testing.T) {
	_, err := read("HTTP/1.1 200 OK\r\n" + strings.Repeat("Set-Cookie: a\r\n", 1000) + "\r\n")
	require.NoError(t, err)
	_, err = read("HTTP/1.1 200 OK\r\n" + strings.Repeat("Set-Cookie: a\r\n", 1001) + "\r\n")
	assert.ErrorIs(t, err, urllib.ErrLongHead)
}

func TestARedirectToAHugeHostIsRefused(t *testing.T) {
	seen, err := converse(t, &urllib.Client{}, "http://h/", "Location: http://"+strings.Repeat("é", 100_000))
	assert.ErrorContains(t, err, "the host in the URL is not valid")
	assert.Len(t, seen, 1)
}

func TestAPasswordIsSentOnlyIfBasicIsOffered(t *testing.T) {
	for challenge, want := range map[string]int{
		`Basic realm="r"`: 2, "BASIC": 2, `Negotiate, Basic realm="r"`: 2,
		`Bearer realm="basic"`: 1, `Bearer realm="a, basic b"`: 1, `Bearer realm=basic`: 1, "Basically": 1,
	} {
		requests := 0
		client := urllib.Client{Options: urllib.Options{Username: "me", Password: "word"}}
		client.Exchange = func(context.Context, *urllib.Request) (*urllib.Response, error) {
			requests++
			return read("HTTP/1.1 401 No\r\nWWW-Authenticate: " + challenge + "\r\n\r\n")
		}
		_, err := client.Do(t.Context(), urllib.Request{Method: "GET", URL: urllib.Split("http://h/")})
		require.NoError(t, err)
		assert.Equal(t, want, requests, challenge)
	}
}
