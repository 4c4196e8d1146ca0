package drovertest

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/drover/drover/drovertest/internal/memnet"
)

// A Port is something that accepts connections, on a machine or elsewhere.
type Port struct {
	// Address is ":8080" for a port of the machine, or "localhost:8080" for one that only the machine
	// itself can reach. With any other host, as in "example.com:443", it is a server
	// elsewhere, which every machine of the test can reach. A path is a Unix socket on the machine.
	Address string
	// Service, if not empty, is one of the machine's units. The port is open only while that runs.
	Service string
	// Banner is what the port sends first. Without a Handler, it then hangs up.
	Banner string
	// Handler, if not nil, answers HTTP on port 80, HTTPS on port 443, and both on
	// any other. The machines trust its certificate. If it panics, the test fails.
	Handler http.Handler
}

// Listen opens ports for uri, get_url and wait_for. Of two with the same Address, the later counts.
// Every other address refuses connections, except port 22 of a machine whose sshd runs.
//
// The machines that were made with the same testing.TB, and the fake controller, reach each other
// by name, by the address in their facts, or by "ansible_host" in Vars. No task on them reaches a real network.
func (h *Host) Listen(ports ...Port) {
	h.t.Helper()
	if !h.isMachine("Listen") {
		return
	}
	for _, port := range ports {
		l := listener{Port: port, owner: h, number: port.Address}
		if !strings.HasPrefix(port.Address, "/") {
			var err error
			l.host, l.number, err = net.SplitHostPort(port.Address)
			if _, badNumber := strconv.ParseUint(l.number, 10, 16); err != nil || badNumber != nil {
				h.report(fmt.Errorf(`the address %q is neither ":PORT", "HOST:PORT" nor a path`, port.Address))
				continue
			}
		}
		h.network.add(l)
	}
}

// A listener is a Port, with its Address in parts. A socket's path is its number.
type listener struct {
	Port
	owner        *Host
	host, number string
}

// A network joins the machines of one test.
type network struct {
	authority func() (*memnet.Authority, error)

	mu        sync.Mutex
	machines  []*Host
	listeners []listener
}

// networks has each running test's *network, by the test's context. It is no state of a run's.
var networks sync.Map

func joinNetwork(t testing.TB, h *Host) *network {
	test := t.Context()
	stored, existed := networks.LoadOrStore(test, &network{authority: sync.OnceValues(memnet.NewAuthority)})
	if !existed {
		t.Cleanup(func() { networks.Delete(test) })
	}
	n := stored.(*network)
	n.add(listener{Port: Port{Service: "sshd", Banner: "SSH-2.0-OpenSSH\r\n"}, owner: h, number: "22"})
	n.mu.Lock()
	defer n.mu.Unlock()
	n.machines = append(n.machines, h)
	return n
}

func (n *network) add(l listener) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.listeners = append(n.listeners, l)
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

func isAnyAddress(host string) bool { return host == "" || host == "0.0.0.0" || host == "::" }

// goesBy reports whether host is one of a machine's names or addresses.
func (h *Host) goesBy(host string) bool {
	return strings.EqualFold(host, h.Name) || host == h.machine.Address() || host == h.Vars["ansible_host"]
}

// find returns what a machine reaches at an address. Its /etc/hosts comes after the names that the test gave.
func (n *network) find(from *Host, host, number string) (listener, bool) {
	resolved := from.machine.Resolve(host)
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, name := range []string{host, resolved} {
		// The last machine that was made under a name has it.
		var target *Host
		for _, m := range append(slices.Clip(n.machines), from) {
			if m.goesBy(name) {
				target = m
			}
		}
		isLocal := isLoopback(name) || isAnyAddress(name)
		if isLocal {
			target = from
		}
		for _, l := range slices.Backward(n.listeners) {
			switch {
			case l.number != number:
			case isLoopback(l.host):
				if isLocal && l.owner == from {
					return l, true
				}
			case isAnyAddress(l.host):
				if l.owner == target {
					return l, true
				}
			case strings.EqualFold(l.host, name):
				return l, true
			}
		}
	}
	return listener{}, false
}
