package invoke_test

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAServersEchoToTheURIModuleIsMasked(t *testing.T) {
	withEachCore(t, func(t *testing.T, h *host) {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, got, _ := r.BasicAuth()
			w.Header().Set("X-Echo", cmp.Or(got, r.Header.Get("Authorization")))
		}))
		defer server.Close()
		for _, args := range []map[string]any{
			{"url": server.URL, "headers": map[string]any{"Authorization": "Bearer hunter2"}},
			{"url": server.URL, "user": "me", "password": "hunter2é", "force_basic_auth": true},
			{"url": strings.Replace(server.URL, "//", "//me:hunter2@", 1), "force_basic_auth": true},
		} {
			data := h.ok(h.Module("uri", args))
			assert.Contains(t, data["x_echo"], "********")
			assert.NotContains(t, fmt.Sprint(data), "hunter2")
		}
	})
}
