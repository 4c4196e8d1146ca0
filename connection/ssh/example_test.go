package ssh_test

import (
	"context"
	"log"
	"os"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/ssh"
)

// What is not set here comes from ~/.ssh/config, the agent and known_hosts, as it does for ssh.
func ExampleDialer() {
	ctx := context.Background()
	dialer := ssh.Dialer{Host: "db1.internal", User: "deploy", Via: ssh.Dialer{Host: "bastion.example.org"}}
	conn, err := dialer.Dial(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()
	if _, err := conn.Exec(ctx, &connection.Cmd{Argv: []string{"uptime"}, Stdout: os.Stdout}); err != nil {
		log.Print(err)
	}
}
