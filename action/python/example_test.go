package python_test

import (
	"context"
	"fmt"
	"log"

	"github.com/drover/drover"
	"github.com/drover/drover/action/python"
	"github.com/drover/drover/connection/ssh"
	"github.com/drover/drover/inventory"
)

func ExampleModule() {
	hosts := inventory.Inventory{Hosts: []inventory.Host{
		{Name: "web1", Dialer: ssh.Dialer{Host: "web1.example.com"}, Vars: map[string]any{"db_host": "db1"}},
	}}
	recap, err := (&drover.Runner{}).Run(context.Background(), hosts, drover.Play{
		Hosts: "all",
		Tasks: []drover.Task{{Action: python.Module{
			Name: "community.general.ini_file",
			Args: map[string]any{"path": "/etc/app.ini", "section": "db", "option": "host", "value": drover.Template("{{ db_host }}")},
		}}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(recap)
}
