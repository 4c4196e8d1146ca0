// Command drover-fleet runs playbooks on Temporal. "worker" serves a task queue
// with the playbooks of one folder, and "run" starts a rollout and follows it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	sdklog "go.temporal.io/sdk/log"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the program at once
	err := errors.New("usage: drover-fleet worker|run [flags]; each takes -h")
	if len(os.Args) > 1 {
		flags := flag.NewFlagSet("drover-fleet "+os.Args[1], flag.ExitOnError)
		switch os.Args[1] {
		case "worker":
			err = serve(ctx, flags, os.Args[2:])
		case "run":
			err = run(ctx, flags, os.Args[2:])
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "drover-fleet:", err)
		os.Exit(1)
	}
}

// dial finds the server as Temporal's own command does: by its TEMPORAL_* variables and its profile.
func dial(ctx context.Context) (client.Client, error) {
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return nil, err
	}
	options.Logger = sdklog.NewStructuredLogger(slog.Default())
	return client.DialContext(ctx, options)
}
