package main

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/result"
	"github.com/drover/drover/result/report"
)

func TestRunsShareALoginAndEndWithTheirClient(t *testing.T) {
	started, killed := make(chan struct{}), make(chan struct{})
	host := drovertest.NewHost(t, "web1",
		drovertest.Rule{Command: "uname -a", Stdout: "Linux"},
		drovertest.Rule{Command: "for *", Run: func(ctx context.Context, _ drovertest.Call, _, _ io.Writer) int {
			close(started)
			<-ctx.Done()
			close(killed)
			return 0
		}})
	s := &service{hosts: drovertest.Inventory(host)}
	defer s.pool.Close()
	server := httptest.NewServer(s.routes())
	defer server.Close()
	post := func(path string) *http.Response {
		resp, err := http.Post(server.URL+path, "", nil)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { resp.Body.Close() })
		return resp
	}

	slow := post("/plays/count") // returns with the first event, while the play runs
	<-started
	var last result.Event
	for e, err := range report.ReadJSONLines(post("/plays/uname").Body) {
		if last = e; err != nil {
			t.Fatal(err)
		}
	}
	if recap, ok := last.(*result.Recap); !ok || recap.Hosts["web1"].OK != 1 || host.Logins() != 1 {
		t.Errorf("the run ended with %+v, after %d logins", last, host.Logins())
	}
	resp, err := http.Get(server.URL + "/pool")
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	var stats connection.PoolStats
	if err := json.NewDecoder(resp.Body).Decode(&stats); err != nil || stats.InUse != 1 {
		t.Errorf("while one play runs, the pool has %+v (%v)", stats, err)
	}
	slow.Body.Close()
	<-killed

	if code := post("/plays/uname?limit=nobody").StatusCode; code != http.StatusBadRequest {
		t.Errorf("a limit that matches nothing gave status %d", code)
	}
}
