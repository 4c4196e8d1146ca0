package inventory_test

import (
	"fmt"

	"github.com/drover/drover/inventory"
)

func ExampleInventory_Match() {
	inv := inventory.Inventory{
		Hosts: []inventory.Host{
			{Name: "web1", Groups: []string{"web", "eu"}},
			{Name: "web2", Groups: []string{"web", "us"}},
			{Name: "db1", Groups: []string{"eu"}},
		},
		Groups: []inventory.Group{{Name: "prod", Children: []string{"eu", "us"}}},
	}
	fmt.Println(inv.Match("prod:&web:!us"))
	// Output: [web1] <nil>
}
