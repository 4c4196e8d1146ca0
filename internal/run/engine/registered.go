package engine

import (
	"github.com/drover/drover/internal/safety/conceal"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// registration is a result that a host has registered. It shares its data with the variable.
type registration struct {
	status  result.Status
	changed bool
	msg     string
	data    *value.Dict
}

// register stores a result under the name that its task gives, if any, on every host that it ran for.
func (t *turn) register(res *result.TaskResult) {
	name := t.job.Task.Register
	if name == "" {
		return
	}
	data := value.Of(res.Data).(*value.Dict)
	t.setVars("", value.NewDict(name, data), false)
	entry := &registration{res.Status, res.Changed, res.Msg, data}
	t.batch.run.mu.Lock()
	defer t.batch.run.mu.Unlock()
	for _, h := range t.recipients("") {
		if h.registered == nil {
			h.registered = map[string]*registration{}
		}
		h.registered[name] = entry
	}
}

// registered returns what the hosts have registered, once the run is over. Nothing
// is converted until it is asked for, and nothing else of the run is kept alive.
func (r *run) registered() result.Registered {
	byHost := map[string]map[string]*registration{}
	for _, h := range r.inventory.known() {
		if h.registered != nil {
			byHost[h.name] = h.registered
		}
	}
	if len(byHost) == 0 {
		return result.Registered{}
	}
	return result.Registered(conceal.Boxed(func(host string) map[string]result.Report {
		reports := make(map[string]result.Report, len(byHost[host]))
		for name, entry := range byHost[host] {
			data := value.PlainOrMissing(entry.data).(map[string]any)
			reports[name] = result.Report{Status: entry.status, Changed: entry.changed, Msg: entry.msg, Data: data}
		}
		return reports
	}))
}
