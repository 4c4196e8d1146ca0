package container_test

import (
	"context"
	"log"
	"os"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/container"
	"github.com/drover/drover/connection/ssh"
)

// A container on another machine, entered through sudo.
func ExampleDialer() {
	ctx := context.Background()
	dialer := container.Dialer{Kind: container.Podman, Name: "web", Via: ssh.Dialer{Host: "node1.example.org"}, Become: &connection.Become{}}
	conn, err := dialer.Dial(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()
	if _, err := conn.Exec(ctx, &connection.Cmd{Argv: []string{"nginx", "-t"}, Stderr: os.Stderr}); err != nil {
		log.Print(err)
	}
}
