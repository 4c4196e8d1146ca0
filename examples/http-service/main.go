// Command http-service runs plays on request, over logins that all requests
// share, and streams each run's events as JSON Lines. Try:
//
//	curl -N -X POST 'localhost:8080/plays/count?limit=web1'
//	curl localhost:8080/pool
//
// It listens on loopback and has no authentication: add yours before you change that.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"time"

	"github.com/drover/drover"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
	"github.com/drover/drover/result/report"
)

var plays = map[string]drover.Play{
	"uname": {Hosts: "all", Tasks: []drover.Task{{Action: builtin.Command{Cmd: "uname -a"}}}},
	"count": {Hosts: "all", Tasks: []drover.Task{{Action: builtin.Shell{Cmd: "for n in 1 2 3 4 5; do echo $n; sleep 1; done"}}}},
}

type service struct {
	hosts inventory.Inventory
	pool  connection.Pool
}

func (s *service) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /plays/{name}", s.run)
	mux.HandleFunc("GET /pool", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(s.pool.Stats()) // It fails only if the client has left.
	})
	return http.NewCrossOriginProtection().Handler(mux)
}

func (s *service) run(w http.ResponseWriter, r *http.Request) {
	play, known := plays[r.PathValue("name")]
	if !known {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/jsonl")
	flush := result.On(func(context.Context, result.Event) error { return http.NewResponseController(w).Flush() })
	runner := drover.Runner{
		Connections: &s.pool,
		Limit:       r.URL.Query().Get("limit"),
		Callbacks:   []result.Handler{&report.JSONLines{Out: w}, flush},
	}
	// The request's context ends when the client leaves, which kills what is running.
	if recap, err := runner.Run(r.Context(), s.hosts, play); recap == nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
}

func main() {
	s := &service{pool: connection.Pool{MaxLogins: 500, MaxIdleTime: 10 * time.Minute}}
	for _, name := range []string{"web1", "web2"} {
		s.hosts.Hosts = append(s.hosts.Hosts, inventory.Host{Name: name, Dialer: local.Dialer{}})
	}
	fmt.Println("Try: curl -N -X POST localhost:8080/plays/count")
	log.Fatal(http.ListenAndServe("localhost:8080", s.routes()))
}
