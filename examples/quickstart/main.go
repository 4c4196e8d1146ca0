// Command quickstart runs a play on three SSH servers that it starts inside
// itself. It needs nothing but Go and /bin/sh, and writes only to a temporary folder.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
	"github.com/drover/drover/result/report"
)

type listArgs struct{ Dir string }

// list is a custom action: a typed function that uses the host's connection.
var list = action.Define(action.Info{Name: "list", Check: true},
	func(ctx context.Context, req *action.Request, in listArgs) (result.Outcome, error) {
		out, err := remote.Run(ctx, req.Conn, connection.Cmd{Argv: []string{"ls", in.Dir}})
		if err != nil {
			return result.Outcome{}, err
		}
		return result.Outcome{Data: map[string]any{"names": strings.Fields(string(out.Stdout))}}, out.Err()
	})

var play = drover.Play{
	Name:  "Deploy",
	Hosts: "web",
	Tasks: []drover.Task{
		{
			Name:   "Make the folders",
			Action: builtin.Command{},
			Args:   map[string]any{"argv": []any{"mkdir", "-p", drover.Template("app/{{ item }}")}},
			Loop:   &executor.Loop{Items: []string{"bin", "conf"}},
			Notify: []string{"Restart"},
		},
		{
			Name:   "Migrate in the background",
			Action: builtin.Shell{Cmd: "sleep 1; touch app/migrated"},
			Async:  &executor.Async{Limit: time.Minute, Poll: 700 * time.Millisecond},
		},
		{
			Name:        "Wait until healthy",
			Action:      builtin.Shell{Cmd: "test -e warm || { touch warm; exit 1; }"},
			Retry:       &executor.Retry{Retries: 5, Delay: 100 * time.Millisecond},
			ChangedWhen: action.Bool(false),
		},
		{Name: "Look around", Action: list(listArgs{Dir: "app"}), Register: "app"},
		{Name: "Report", Action: builtin.Debug{Msg: drover.Template("{{ inventory_hostname }} has {{ app.names | join(', ') }}")}},
	},
	Handlers: []drover.Task{{Name: "Restart", Action: builtin.Command{Argv: []string{"echo", "restarted"}}}},
}

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	dir, err := os.MkdirTemp("", "drover-quickstart-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	var inv inventory.Inventory
	for _, name := range []string{"web1", "web2", "web3"} {
		server, err := drovertest.NewSSHServer(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		defer server.Close()
		// For a real host: ssh.Dialer{Host: "web1.example.org"}.
		inv.Hosts = append(inv.Hosts, inventory.Host{Name: name, Groups: []string{"web"}, Dialer: server.Dialer()})
	}

	runner := drover.Runner{Callbacks: []result.Handler{
		&report.Console{Out: out},
		result.On(func(_ context.Context, e *result.Output) error {
			_, err := fmt.Fprintf(out, "  (live from %s: %q)\n", e.Host, e.Data)
			return err
		}),
	}}
	_, err = runner.Run(ctx, inv, play)
	return err
}
