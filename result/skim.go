package result

// A Skimmer is a [Handler] that does without some of the results' data. A run copies a result's data for its
// event, and so a loop that builds up a variable has it copied once for each item. If no handler
// needs that, the event's Data is left out.
type Skimmer interface {
	Handler
	// Skims is called before the run's first event. h is the handler as the run was given it. If that is not
	// the receiver, then it embeds the receiver and may read more, so the answer must be the zero Skimming.
	Skims(h Handler) Skimming
}

// Skimming says of which events a handler reads the Data only if Show is set, or
// the status is none of OK, Changed and Skipped.
type Skimming struct {
	ItemResults, TaskResults bool
}

// Skims implements [Skimmer] for the events that f does not get.
func (typed[E]) Skims(Handler) Skimming {
	_, items := Event(new(ItemResult)).(E)
	_, tasks := Event(new(TaskResult)).(E)
	return Skimming{ItemResults: !items, TaskResults: !tasks}
}
