package engine

import (
	"sync"
	"sync/atomic"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/ability"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/hosts"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/inventory"
)

// enclosure keeps a run away from real machines once one of its Dialers is an
// ability.Enclosure. That may be from the start, or when a task or a connector brings one.
type enclosure struct {
	found atomic.Pointer[ability.Enclosure]

	// controller is the inventory's way to the controller, or else the stand-in. Only reach sets it later.
	controller connection.Dialer
	made       sync.Once

	// connectors is for once, by connectorKey.
	connectors sync.Map
}

type connectorKey struct {
	router authored.Router
	kind   string
}

// noteInventory takes in the Dialers that the run starts with.
func (e *enclosure) noteInventory(inv inventory.Inventory) {
	e.controller = inv.Localhost
	e.note(inv.Localhost)
	for _, h := range inv.Hosts {
		e.note(h.Dialer)
		if e.controller == nil && hosts.IsLocalhost(h.Name) && (isEnclosure(h.Dialer) || isLocal(h.Dialer)) {
			e.controller = h.Dialer
		}
	}
}

func isEnclosure(d connection.Dialer) bool {
	_, ok := d.(ability.Enclosure)
	return ok
}

func isLocal(d connection.Dialer) bool {
	if isNilPointer(d) {
		return false // The run refuses it later.
	}
	local, ok := d.(ability.LocalDialer)
	return ok && local.OnController()
}

// note takes in a Dialer that the program has given, which may be nil.
func (e *enclosure) note(d connection.Dialer) {
	if found, ok := d.(ability.Enclosure); ok && e.found.Load() == nil {
		e.found.CompareAndSwap(nil, new(found))
	}
}

// reach returns the way to the controller, or nil if the run is not enclosed.
func (e *enclosure) reach() connection.Dialer {
	found := e.found.Load()
	if found == nil {
		return nil
	}
	e.made.Do(func() {
		if e.controller == nil {
			e.controller = (*found).StandInController()
		}
	})
	return e.controller
}

// standIn returns the Dialer that takes the controller's place, or nil.
func (e *enclosure) standIn() connection.Dialer {
	if d := e.reach(); isEnclosure(d) {
		return d
	}
	return nil
}

// enclosed is authored.Route.Enclosed for the turn's task, whose variables are s.
//
// What the program's connectors return is not known until they are called, and a host's first
// task may be on the controller. So each connector that leads to the turn's host is called once here.
func (t *turn) enclosed(s *scope.Scope) connection.Dialer {
	t.batch.play.tryConnectors(t.member.host, t.step.source, s)
	return t.batch.run.inventory.enclosure.reach()
}

// tryConnectors notes what the connectors give that may lead a task with this source to h.
func (p *play) tryConnectors(h *host, source *authored.Task, s *scope.Scope) {
	reg := p.run.inventory
	if reg.enclosure.found.Load() != nil || reg.dialer(h) != nil {
		return
	}
	router := source.Project.Router
	route := authored.Route{Host: h.name, Listed: p.listedConnection(h), Keywords: source.Keywords, TaskVars: s, HostVars: s}
	for kind, connect := range router.Connectors(route) {
		once(&reg.enclosure.connectors, connectorKey{router, kind}, func() {
			if dialer, err := connect(h.name, action.Vars(s.Handle())); err == nil {
				reg.enclosure.note(dialer)
			}
		})
	}
}

// once calls f unless that has been done for key. Other callers wait until it
// has returned: on a channel, since sync.Once would stop a fake clock.
func once(begun *sync.Map, key any, f func()) {
	done := make(chan struct{})
	if earlier, ok := begun.LoadOrStore(key, done); ok {
		<-earlier.(chan struct{})
		return
	}
	defer close(done)
	f()
}
