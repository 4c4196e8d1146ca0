// Command cluster-upgrade upgrades three databases and two web hosts behind a load balancer.
// It finds the leader, shows a plan and asks for approval. Then it takes one host at a time:
// drain, upgrade, check, undrain. After a failed check or Ctrl-C, it rolls that host back and undrains it.
//
// The upgrade is in upgrade.go. The cluster, in demo.go, is SSH servers inside this
// process that write only to a temporary folder, so each run starts afresh.
//
//	go run ./examples/cluster-upgrade
//	go run ./examples/cluster-upgrade -unhealthy db3
//
// A host is undrained even if it was lost or its rollback failed. That counts on a load
// balancer with health checks of its own. The leader is restarted without a handover.
package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/term"

	"github.com/drover/drover/result"
)

func main() {
	unhealthy := flag.String("unhealthy", "", "a `host` on which the new version fails its health check")
	flag.Parse()
	err := upgradeDemo(*unhealthy)
	if failure, ok := errors.AsType[*result.Error](err); ok {
		log.Print(failure) // the host, the step and the cause
	}
	if err != nil {
		log.Fatal(err)
	}
}

func upgradeDemo(unhealthy string) error {
	// Further signals are caught too, so an impatient Ctrl-C does not cut the cleanup short.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	demo, err := startDemo(unhealthy)
	if err != nil {
		return err
	}
	defer demo.close()
	defer demo.describe(os.Stdout)

	upgrade := Upgrade{Cluster: demo.inventory, Version: "2.0", Out: os.Stdout}
	if term.IsTerminal(int(os.Stdin.Fd())) {
		upgrade.Ask = ask
	}
	return upgrade.Run(ctx)
}

// ask reads an answer from the terminal. The end of the input is an empty answer.
func ask(ctx context.Context, question string, _ bool) (string, error) {
	fmt.Fprintf(os.Stderr, "%s ", question)
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answer <- line
	}()
	select {
	case line := <-answer:
		return line, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
