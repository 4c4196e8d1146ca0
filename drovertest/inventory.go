package drovertest

import "github.com/drover/drover/inventory"

// Inventory returns an inventory of fake hosts.
//
// A run that has a [Host], however its inventory was made, connects only through the Dialers that
// the test gives it. What would run on the controller goes to a new machine named localhost, which has no
// rules. To give it some, or to look at it, set the inventory's Localhost to a Host of your own; for
// the real machine, set it to local.Dialer{}. A task that needs any other host with no Dialer fails the test.
//
// With no hosts there is no test to make a controller for, so tasks there fail until Localhost is set.
func Inventory(hosts ...*Host) inventory.Inventory {
	var inv inventory.Inventory
	if len(hosts) == 0 {
		inv.Localhost = noController{}
	}
	for _, h := range hosts {
		inv.Hosts = append(inv.Hosts, inventory.Host{Name: h.Name, Dialer: h, Groups: h.Groups, Vars: h.Vars})
	}
	return inv
}
