package engine

import (
	"strconv"

	"github.com/drover/drover/executor"
)

// section is the kind of list that a frame walks.
type section int8

const (
	inTasks section = iota // a block's four lists, in the order of their slots
	inRescue
	inAlways
	inCleanup
	inList    // the play's program, or what was included
	inAttempt // the tasks of a block that has Retry
	inHandlers
)

// frame is a host's place in one list of tasks.
type frame struct {
	section  section
	parent   *step // what the tasks inherit; for a block's lists, the block
	tasks    []executor.Task
	next     int
	base     *slot    // the tasks' slots are its children
	failing  bool     // a failure goes on outward after this always or cleanup section
	undoes   bool     // this cleanup section follows tasks that were cut short
	since    int      // how many turns the host had taken when it entered the block
	noRescue bool     // the host is lost, whatever this block's rescue section could do
	attempt  *attempt // that the list is, or is the judge of
	then     []frame  // what the later items of an include's loop included

	// key is that of the block, include or flush that the list belongs to. Unlike a slot,
	// it depends only on what this host has done. The play's own list has keys instead.
	key  string
	keys []string
	ran  map[string]int // how often a flush has run a handler with each key
}

// keyOf returns the key of the list's i-th task.
func (f *frame) keyOf(i int) string {
	if f.keys != nil {
		return f.keys[i]
	}
	separator := "/"
	switch f.section {
	case inRescue:
		separator = "/rescue/"
	case inAlways:
		separator = "/always/"
	case inCleanup:
		separator = "/cleanup/"
	}
	return f.key + separator + strconv.Itoa(i)
}

// entry is a task or a block as one host meets it.
type entry struct {
	step  *step // nil at the end of a list
	at    *slot
	key   string
	since int // as in frame
}

// block returns the block that the frame walks a list of.
func (f *frame) block() entry { return entry{f.parent, f.base.parent, f.key, f.since} }
