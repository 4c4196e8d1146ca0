package drovertest

import "github.com/drover/drover/inventory"

// Inventory returns an inventory of fake hosts.
func Inventory(hosts ...*Host) inventory.Inventory {
	var inv inventory.Inventory
	for _, h := range hosts {
		inv.Hosts = append(inv.Hosts, inventory.Host{Name: h.Name, Dialer: h, Groups: h.Groups, Vars: h.Vars})
	}
	return inv
}
