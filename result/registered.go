package result

import "github.com/drover/drover/internal/safety/conceal"

// Registered holds the results that a run's tasks have registered. They are as later
// tasks saw them, with nothing masked or hidden, so printing shows none of them.
type Registered conceal.Box[func(host string) map[string]Report]

// Of returns a host's results, by the names in their tasks' Register fields. For a name
// that was used more than once it has the last. Read each with [Decode] or [Get].
func (r Registered) Of(host string) map[string]Report {
	of, ok := conceal.Box[func(string) map[string]Report](r).Open()
	if !ok {
		return nil
	}
	return of(host)
}
