package local_test

import (
	"context"
	"log"
	"os"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/local"
)

func ExampleDialer() {
	ctx := context.Background()
	conn, err := local.Dialer{Dir: "/"}.Dial(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()
	if _, err := conn.Exec(ctx, &connection.Cmd{Argv: []string{"pwd"}, Stdout: os.Stdout}); err != nil {
		log.Print(err)
	}
	// Output: /
}
