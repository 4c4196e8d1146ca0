package web_test

import (
	"compress/gzip"
	"crypto/md5"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action/builtin/internal/web"
	"github.com/drover/drover/internal/urllib"
)

// password is the one that the server wants of the user "me".
const password = `s3"cr\t$x`

// An echoed request is what the server's /echo answers with.
type echoed struct {
	Method, URI, Host string
	Body              []byte
	Header            http.Header
}

func (r *route) echo(o web.Options, req urllib.Request) (e echoed) {
	r.Helper()
	got := r.do(o, req)
	require.NoError(r, json.Unmarshal([]byte(got.text), &e), got.Reason)
	return e
}

// everyByte returns so many bytes, of every value.
func everyByte(size int) string {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(i)
	}
	return string(data)
}

func startServer(t testing.TB) string {
	server := httptest.NewServer(handler())
	t.Cleanup(server.Close)
	return server.URL
}

// quiet keeps a server's failed handshakes out of the tests' output.
var quiet = log.New(io.Discard, "", 0)

// listen returns the address of a server that hands each connection to serve, and then closes it.
func listen(t testing.TB, serve func(net.Conn)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				serve(conn)
			}()
		}
	}()
	return listener.Addr().String()
}

func handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/echo", serveEcho)
	mux.HandleFunc("/digest/{algorithm}", serveDigest)
	mux.HandleFunc("/basic", func(w http.ResponseWriter, r *http.Request) {
		if user, given, _ := r.BasicAuth(); user != "me" || given != password {
			w.Header().Set("WWW-Authenticate", `Basic realm="r"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		serveEcho(w, r)
	})
	mux.HandleFunc("/to/{status}", func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(r.PathValue("status"))
		http.SetCookie(w, &http.Cookie{Name: "session", Value: "1", Path: "/"})
		w.Header().Set("Location", r.URL.Query().Get("url"))
		w.WriteHeader(status)
	})
	mux.Handle("/loop", http.RedirectHandler("/loop", http.StatusFound))
	mux.HandleFunc("/bytes", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, everyByte(300_000)) })
	mux.HandleFunc("/hints", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusEarlyHints)
		fmt.Fprint(w, "final")
	})
	mux.HandleFunc("/gzip", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		compressed := gzip.NewWriter(w)
		fmt.Fprint(compressed, "unpacked")
		compressed.Close()
	})
	mux.HandleFunc("/short", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		fmt.Fprint(w, "half")
	})
	mux.HandleFunc("/unended", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "half")
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	})
	mux.HandleFunc("/lingers", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", "4")
		fmt.Fprint(w, "done")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	mux.HandleFunc("/silent", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	return mux
}

func serveEcho(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	_ = json.NewEncoder(w).Encode(echoed{r.Method, r.RequestURI, r.Host, body, r.Header})
}

func serveDigest(w http.ResponseWriter, r *http.Request) {
	algorithm := r.PathValue("algorithm")
	hash := func(text string) string {
		if algorithm == "MD5" {
			return fmt.Sprintf("%x", md5.Sum([]byte(text)))
		}
		return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
	}
	m := regexp.MustCompile(`cnonce="(\w+)".*opaque="o".*response="(\w+)"`).FindStringSubmatch(r.Header.Get("Authorization"))
	if m == nil || m[2] != hash(hash("me:r:"+password)+":n:00000001:"+m[1]+":auth:"+hash("GET:"+r.RequestURI)) {
		w.Header().Set("WWW-Authenticate", `Digest realm="r", nonce="n", qop="auth,auth-int", opaque="o", algorithm=`+algorithm)
		w.WriteHeader(http.StatusUnauthorized)
	}
}
