package web_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action/builtin/internal/web"
	"github.com/drover/drover/internal/urllib"
)

// answering returns the URL of a server that reads the head of each request, counts it and calls answer.
func answering(t testing.TB, answer func(conn net.Conn, req *http.Request)) (url string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	return "http://" + listen(t, func(conn net.Conn) {
		if req, err := http.ReadRequest(bufio.NewReader(conn)); err == nil {
			requests.Add(1)
			answer(conn, req)
		}
	}) + "/", requests
}

func onAllRoutes(t *testing.T, test func(r *route)) {
	onEachRoute(t, test)
	onEachWget(t, test)
}

const (
	okLine      = "HTTP/1.1 200 OK\r\n"
	chunkedHead = okLine + "Transfer-Encoding: chunked\r\n\r\n"
)

func TestABrokenReplyIsAnErrorAndIsAskedForOnce(t *testing.T) {
	onAllRoutes(t, func(r *route) {
		replies := []string{
			"", "SSH-2.0-Other\r\n", okLine + "Content-Length: 5\r\n\r\nok", okLine + "Content-Length: 5\r\n\r\n",
			chunkedHead, chunkedHead + "z\r\nok\r\n0\r\n\r\n", chunkedHead + "5\r\nok", chunkedHead + "-2\r\nok\r\n0\r\n\r\n", chunkedHead + "2\r\nok\r\n",
		}
		// BusyBox shows nothing by which these differ from a whole reply.
		if !strings.Contains(r.Name(), "BusyBox") {
			for _, rest := range []string{"\r\nz\r\nmore\r\n0\r\n\r\n", "\r\n\r\n4\r\nmore\r\n0\r\n\r\n", "ay\r\n0\r\n\r\n", "\r\n0"} {
				replies = append(replies, chunkedHead+"2\r\nok"+rest)
			}
		}
		for _, reply := range replies {
			url, requests := answering(r, func(conn net.Conn, _ *http.Request) { _, _ = io.WriteString(conn, reply) })
			got, err := r.try(web.Options{}, get(url))
			assert.Error(r, err, "%q gave %q", reply, got.text)
			assert.EqualValues(r, 1, requests.Load(), "%q", reply)
		}
	})
}

func TestAReplyThatEndsAmongItsHeadersIsNeverWhole(t *testing.T) {
	onAllRoutes(t, func(r *route) {
		for _, reply := range []string{okLine, okLine + "A: 1\r\n", okLine + "Content-Le"} {
			url, _ := answering(r, func(conn net.Conn, _ *http.Request) { _, _ = io.WriteString(conn, reply) })
			got, err := r.try(web.Options{}, get(url))
			assert.True(r, err != nil || got.Cut, "%q", reply)
		}
	})
}

func TestAnEndlessHeadEndsTheRequest(t *testing.T) {
	onAllRoutes(t, func(r *route) {
		for _, piece := range []string{"a", "A: 1\r\n", "\r\nHTTP/1.1 100 Continue\r\n"} {
			url, _ := answering(r, func(conn net.Conn, _ *http.Request) {
				_, err := io.WriteString(conn, "HTTP/1.1 100 Continue\r\n")
				for err == nil {
					_, err = io.WriteString(conn, strings.Repeat(piece, 1000))
				}
			})
			_, err := r.try(web.Options{Timeout: time.Second}, get(url))
			assert.Error(r, err, "%q", piece)
		}
	})
}

func TestEndlessRedirectsEnd(t *testing.T) {
	onAllRoutes(t, func(r *route) {
		url, requests := answering(r, func(conn net.Conn, req *http.Request) {
			fmt.Fprintf(conn, "HTTP/1.1 302 Found\r\nLocation: %sa\r\nContent-Length: 0\r\n\r\n", req.URL.Path)
		})
		got, err := r.try(web.Options{Options: urllib.Options{Redirects: "all"}}, get(url))
		assert.True(r, err != nil || got.Status == http.StatusFound)
		assert.LessOrEqual(r, requests.Load(), int32(20))
	})
}

// stalls are the starts of replies that go no further.
var stalls = []string{"", okLine + "A: 1\r\n", okLine + "Content-Length: 5\r\n\r\nok", okLine + "\r\nok", chunkedHead + "2\r\nok\r\n"}

func TestAServerThatStallsTimesOut(t *testing.T) {
	onAllRoutes(t, func(r *route) {
		// curl takes some seconds to notice, so they wait side by side.
		ended := make(chan struct{})
		for _, start := range stalls {
			own := *r
			url, requests := answering(r, func(conn net.Conn, _ *http.Request) {
				_, _ = io.WriteString(conn, start)
				_, _ = io.Copy(io.Discard, conn)
			})
			own.arguments = nil
			go func() {
				defer func() { ended <- struct{}{} }()
				_, err := own.try(web.Options{Timeout: time.Second}, get(url))
				if assert.Error(r, err, "%q", start) {
					assert.Regexp(r, "timed out|timeout", err.Error(), "%q", start)
				}
				assert.EqualValues(r, 1, requests.Load())
			}()
		}
		for range stalls {
			<-ended
		}
	})
}

func TestCancellingHangsUpAndLeavesNothing(t *testing.T) {
	onAllRoutes(t, func(r *route) {
		for _, start := range stalls {
			ctx, cancel := context.WithCancel(r.Context())
			hungUp := make(chan struct{})
			url, _ := answering(r, func(conn net.Conn, _ *http.Request) {
				_, _ = io.WriteString(conn, start)
				time.AfterFunc(50*time.Millisecond, cancel)
				_, _ = io.Copy(io.Discard, conn)
				close(hungUp)
			})
			_, err := r.tryUntil(ctx, web.Options{Timeout: time.Hour}, get(url))
			require.ErrorIs(r, err, context.Canceled, "%q", start)
			<-hungUp
		}
		assert.EventuallyWithT(r, func(t *assert.CollectT) {
			left, err := os.ReadDir(r.dir)
			assert.NoError(t, err)
			assert.Empty(t, left)
		}, 20*time.Second, 20*time.Millisecond)
	})
}

func TestAnAnswerBeforeTheWholeBody(t *testing.T) {
	body := strings.Repeat("a", 24<<20)
	onEachRoute(t, func(r *route) {
		url, _ := answering(r, func(conn net.Conn, _ *http.Request) {
			_, _ = io.WriteString(conn, "HTTP/1.1 413 Too Large\r\nContent-Length: 2\r\n\r\nno")
			<-r.Context().Done()
		})
		assert.Equal(r, "no", r.do(web.Options{}, send("PUT", url, body)).text, "the server neither reads nor hangs up")

		received := make(chan int64, 1)
		url, _ = answering(r, func(conn net.Conn, req *http.Request) {
			_, _ = io.WriteString(conn, okLine+"Content-Length: 2\r\n\r\nok")
			size, _ := io.Copy(io.Discard, req.Body)
			received <- size
		})
		assert.Equal(r, "ok", r.do(web.Options{}, send("PUT", url, body)).text)
		assert.EqualValues(r, len(body), <-received, "an early success does not stop the body")

		url, requests := answering(r, func(conn net.Conn, _ *http.Request) {
			_, _ = io.WriteString(conn, okLine+"Content-Length: 2\r\n\r\nok")
		})
		_, err := r.try(web.Options{Timeout: 5 * time.Second}, send("PUT", url, body))
		assert.Error(r, err, "the server has hung up without the body")
		assert.EqualValues(r, 1, requests.Load())
	})
}
