package connection_test

import (
	"context"
	"log"
	"os"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/local"
)

func ExamplePool() {
	var pool connection.Pool
	defer pool.Close()

	lease := pool.Bind(connection.Target{Host: "localhost", Dialer: local.Dialer{}})
	defer lease.Close()
	_, err := lease.Exec(context.Background(), &connection.Cmd{Argv: []string{"echo", "$HOME stays text"}, Stdout: os.Stdout})
	if err != nil {
		log.Print(err)
	}
	// Output: $HOME stays text
}
