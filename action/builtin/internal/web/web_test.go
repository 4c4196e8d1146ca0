package web_test

import (
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action/builtin/internal/web"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/internal/urllib"
)

func TestARequestArrivesAsItWasGiven(t *testing.T) {
	server := startServer(t)
	onEachRoute(t, func(r *route) {
		const odd = "`a` $b \"c\" \\ EOF"
		body := "@" + everyByte(200_000)
		req := send("PATCH", server+"/echo?a=[1] {2}", body)
		req.Header = urllib.Header{"x-odd": {"yields"}, "x-own": {"stays"}}
		got := r.echo(web.Options{Options: urllib.Options{Header: map[string]string{"x-odd": odd, "X-Empty": "", "Host": "other"}}}, req)
		assert.Equal(r, []string{"PATCH", "/echo?a=[1]%20{2}", "other"}, []string{got.Method, got.URI, got.Host})
		assert.Subset(r, got.Header, http.Header{"X-Odd": {odd}, "X-Own": {"stays"}, "X-Empty": {""}})
		assert.True(r, string(got.Body) == body, "every byte of the body arrives")
		assert.Equal(r, "0", r.echo(web.Options{}, send("POST", server+"/echo", "")).Header.Get("Content-Length"))
	})
}

func TestABodyIsWholeOrAnError(t *testing.T) {
	server := startServer(t)
	test := func(r *route) {
		assert.True(r, r.do(web.Options{}, get(server+"/bytes")).text == everyByte(300_000), "every byte comes")
		assert.Equal(r, "unpacked", r.do(web.Options{}, get(server+"/gzip")).text)
		assert.True(r, strings.HasPrefix(r.do(web.Options{Options: urllib.Options{KeepEncoded: true}}, get(server+"/gzip")).text, "\x1f\x8b"))
		assert.Equal(r, http.StatusNotFound, r.do(web.Options{}, get(server+"/absent")).Status)
		for _, path := range []string{"/short", "/unended"} {
			_, err := r.try(web.Options{}, get(server+path))
			assert.Error(r, err, path)
		}
		left, err := os.ReadDir(r.dir)
		require.NoError(r, err)
		assert.Empty(r, left)
	}
	onEachRoute(t, test)
	onEachWget(t, test)
}

func TestResponsesWithNoBodyOfTheirOwn(t *testing.T) {
	server := startServer(t)
	onEachRoute(t, func(r *route) {
		assert.Equal(r, "final", r.do(web.Options{}, get(server+"/hints")).text)
		assert.Empty(r, r.do(web.Options{}, urllib.Request{Method: "HEAD", URL: urllib.Split(server + "/gzip")}).text)
	})
}

func TestAWholeBodyNeedsNoClose(t *testing.T) {
	server := startServer(t)
	onEachRoute(t, func(r *route) {
		assert.Equal(r, "done", r.do(web.Options{Timeout: time.Hour}, get(server+"/lingers")).text)
	})
}

func TestASilentServerTimesOut(t *testing.T) {
	server := startServer(t)
	onEachRoute(t, func(r *route) {
		_, err := r.try(web.Options{Timeout: 200 * time.Millisecond}, get(server+"/silent"))
		require.Error(r, err)
		assert.EqualError(r, err, "Connection failure: timed out")
	})
}

func TestWhichRedirectsAreFollowed(t *testing.T) {
	server := startServer(t)
	onEachRoute(t, func(r *route) {
		for _, tt := range []struct{ policy, method, status, arrivesAs string }{
			{"none", "GET", "302", ""},
			{"safe", "GET", "302", "GET"},
			{"safe", "POST", "302", ""},
			{"urllib2", "POST", "302", "GET"},
			{"urllib2", "POST", "307", ""},
			{"urllib2", "PUT", "302", ""},
			{"all", "PUT", "307", "PUT"},
		} {
			got := r.do(web.Options{Options: urllib.Options{Redirects: tt.policy}}, send(tt.method, server+"/to/"+tt.status+"?url=/echo", ""))
			if tt.arrivesAs == "" {
				assert.Equal(r, tt.status, strconv.Itoa(got.Status), tt)
			} else {
				assert.Contains(r, got.text, `"Method":"`+tt.arrivesAs+`"`, tt)
			}
		}

		options := web.Options{Options: urllib.Options{Redirects: "all", Header: map[string]string{"A": "1", "B": "2"}, Unredirected: []string{"a"}}}
		got := r.echo(options, send("PUT", server+"/to/307?url=/echo", "again"))
		assert.Equal(r, []string{"again", "session=1", "", "2", ""},
			[]string{string(got.Body), got.Header.Get("Cookie"), got.Header.Get("A"), got.Header.Get("B"), got.Header.Get("Referer")})

		assert.Contains(r, r.do(options, get(server+"/loop")).Reason, "infinite loop")
		refused := r.do(options, get(server+"/to/302?url=file://"+r.write("private", "text")))
		assert.Equal(r, []string{"", `Found - Redirection to a URL of type "file" is not allowed`}, []string{refused.text, refused.Reason})
	})
}

func TestAFileURLReadsTheTargetsDisk(t *testing.T) {
	r := newRoute(t, local.Dialer{})
	assert.Equal(t, "text", r.do(web.Options{}, get("file://"+r.write("f", "text"))).text)
	_, err := r.try(web.Options{}, get("file://"+r.dir))
	assert.ErrorContains(t, err, "is not a file on the target")
}

func TestABadRequestIsRefusedWithoutItsSecrets(t *testing.T) {
	r := dialing(t, local.Dialer{})
	for url, want := range map[string]string{
		"gopher://me:hidden@127.0.0.1/":   "unknown url type",
		"ftp://me:hidden@127.0.0.1/":      "FTP is not implemented",
		"http://me:hidden@127.0.0.1:port": "not valid",
	} {
		_, err := r.try(web.Options{}, get(url))
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hidden")
	}
	_, err := r.try(web.Options{Options: urllib.Options{Header: map[string]string{"A": "hidden\nB: 2"}}}, get(startServer(t)))
	assert.EqualError(t, err, `the header "A" holds a line break or NUL`)
}
