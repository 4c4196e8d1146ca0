package engine

import (
	"sync"

	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
)

// Templates keep what they derive from groups and hostvars for as long as these versions stay the same.

// varVersions counts the changes to the variables that tasks set, by name and over all
// hosts. Whatever changes a host's store must note it here once the change is made.
type varVersions struct {
	mu     sync.RWMutex
	byName map[string]uint64
	all    uint64 // changes that may have been to any
}

func (v *varVersions) note(names ...string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.byName == nil {
		v.byName = map[string]uint64{}
	}
	for _, name := range names {
		v.byName[name]++
	}
}

func (v *varVersions) noteVars(vars *value.Dict) {
	for name := range vars.All() {
		v.note(value.KeyText(name))
	}
}

func (v *varVersions) noteFacts(facts map[string]any) {
	for name := range facts {
		v.note(name)
	}
	v.note(factsVar)
}

func (v *varVersions) noteAll() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.all++
}

func (v *varVersions) of(name string) uint64 {
	v.mu.RLock()
	defer v.mu.RUnlock()
	return v.all + v.byName[name]
}

// Versions implements jinja.Watched.
func (g groupsVar) Versions() jinja.Versions { return g }

// Version implements jinja.Versions.
func (g groupsVar) Version(string) uint64 {
	g.inventory.mu.RLock()
	defer g.inventory.mu.RUnlock()
	version := uint64(g.inventory.version)
	if g.inventory.graph.Implicit != "" { // It is set once, and decides which host the controller's names mean.
		version++
	}
	return version
}

// Versions implements jinja.Watched.
func (v hostvarsVar) Versions() jinja.Versions { return v }

// Versions implements jinja.Watched.
func (o otherHost) Versions() jinja.Versions { return o.hostvars }

// Version implements jinja.Versions. Each of the numbers that it adds up only rises.
func (v hostvarsVar) Version(name string) uint64 {
	r := v.play.run
	if name != "" {
		return r.varVersions.of(name)
	}
	version := groupsVar{r.inventory}.Version("") + r.varVersions.of("")
	if dir := v.play.source.VarsDir; dir != nil {
		version += uint64(dir.Version(r.inventory.forPlugins.Ctx))
	}
	// What was read before a dry run's turn began to note its doubts must be read again.
	if v.reader != nil {
		if t, ok := v.reader.Turn.(*turn); ok && t.doubts != nil {
			version++
		}
	}
	return version
}
