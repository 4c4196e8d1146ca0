package lookup

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/value"
)

func TestURLGivesNothingOfABrokenReply(t *testing.T) {
	for rest, want := range map[string]string{
		"Content-Le":                  "ends among its headers",
		"Content-Length: 5\r\n\r\nok": "unexpected EOF",
		"Transfer-Encoding: chunked\r\n\r\n2\r\nok\r\nz\r\n": `has the size "z"`,
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			conn, _, err := http.NewResponseController(w).Hijack()
			if assert.NoError(t, err) {
				_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n"+rest)
				conn.Close()
			}
		}))
		t.Cleanup(server.Close)
		_, err := Request{}.run("url", value.NewDict("use_proxy", false), server.URL)
		require.ErrorContains(t, err, want)
	}
}
