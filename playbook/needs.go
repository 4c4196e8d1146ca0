package playbook

import "context"

// Need is something that a playbook uses, and how drover would provide it. A name
// that is provided in two ways has a Need for each.
type Need struct {
	// Kind is "action", "filter", "test", "lookup", "vars" for a vars plugin, "file" for one that
	// could not be examined, or "connection" or "become" for a connection or a method that drover lacks.
	Kind    string  `json:"kind"`
	Name    string  `json:"name"`
	Support Support `json:"support"`
	// Reason says why it is not simply native.
	Reason string `json:"reason,omitempty"`
	// Uses are the places that need it, as "file:line".
	Uses []string `json:"uses"`
}

// Support is how a [Need] is met.
type Support string

// The kinds of support.
const (
	Native  Support = "native"  // by Go code
	Program Support = "program" // by a module that is a binary or a script, and needs no module_utils
	Python  Support = "python"  // by a module that needs Python on the target
	// Controller is by a plugin written in Python, which needs ansible-core on the controller.
	Controller Support = "controller"
	Missing    Support = "missing" // not at all: a task that gets that far fails
	Unknown    Support = "unknown" // only a run can tell
)

// Needs reads playbooks and reports what they use, sorted by kind and name. It
// contacts no host, and counts every task whatever its condition or tags.
//
// It follows run-time includes, and reads files of variables but the inventory's, and
// the templates that tasks, lookups and other templates name. Where a file's name is a
// template, every file that could match counts, but what only such a file lacks is
// [Unknown] and not [Missing]. So is a plugin that an unknown role could bring, or whose
// existence the template tests. It sees that a native action lacks an option, but not
// that it would refuse a value or a particular host.
func (l *Loader) Needs(ctx context.Context, names ...string) ([]Need, error) {
	ctx, end := withPython(ctx)
	defer end()
	s := l.session()
	s.survey = newSurvey(s)
	if _, err := s.load(ctx, names); err != nil {
		return nil, err
	}
	s.survey.finish(ctx)
	return s.survey.needs(), ctx.Err()
}
