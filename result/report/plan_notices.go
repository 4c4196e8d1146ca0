package report

import (
	"maps"
	"slices"

	"github.com/drover/drover/result"
)

// notices has, by a handler's name or topic and then by host, what a plan says of a handler that
// a task may notify. That is nil once one has notified it for certain, since the dry run then predicts it.
type notices map[string]map[string]*planText

func (n *notices) add(notice, host string, text *planText) {
	if *n == nil {
		*n = notices{}
	}
	if (*n)[notice] == nil {
		(*n)[notice] = map[string]*planText{}
	}
	if _, known := (*n)[notice][host]; !known || text == nil {
		(*n)[notice][host] = text
	}
}

// noteNotices records the handlers that a prediction, which may be nil, leaves open.
func (r *planRun) noteNotices(o result.Origin, p *result.Prediction) {
	if p == nil {
		return
	}
	for _, notice := range p.Notifies {
		r.play(o).notices.add(notice, o.Host, r.texts.keep(o.Host, line(notice), ""))
	}
}

// unpredicted returns a task for each handler that the real run may have, and the dry run did not.
func (n notices) unpredicted() (tasks []*planTask) {
	for _, notice := range slices.Sorted(maps.Keys(n)) {
		task := &planTask{handler: true}
		for host, text := range n[notice] {
			if text != nil {
				task.add(finding{verdict: mayHandle, text: text}, host)
			}
		}
		tasks = append(tasks, task)
	}
	return tasks
}
