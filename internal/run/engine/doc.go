// Package engine owns the state of a run: where each host is in its play, its
// variables, and what has failed. Strategies step it; executors feed it results.
//
// # How it walks a play
//
// [Run] checks its input, and then takes the plays in turn. A play is laid out as one
// list of tasks: the gathering of facts, and then each section followed by a flush of
// its handlers. Its hosts are cut into batches, and each batch goes through the whole
// list before the next begins.
//
// Every host walks that list by itself, on a stack of frames. A frame is a place in one
// list of tasks. Entering a block, an include or a flush pushes a frame; a failure pops
// frames as far as the nearest rescue or always section. The host stops at its next
// task that the tags select. There the task is merged with all that it inherits, which
// makes a step. This is the only place where anything is inherited, and it does not
// matter whether a level was written in Go or in a playbook.
//
// Hosts that are at the same place in the play share a slot, and slots are ordered as
// the play is. A strategy sees the batch through a view. Each time it calls Step, the
// hosts of that view that are furthest behind take a turn each, as forks and throttles
// allow. One view of all hosts thus gives lock-step, and one for each host lets them run free.
//
// A turn builds a Job and hands it to the executor. It then concludes the result, whoever
// made it, applies its effects, and publishes it. When all turns of the step are over,
// failures that concern every host are spread, and each host advances to its next task.
//
// A turn's action may run steps, each of which is a turn within it: see [Steps]. The files
// cleanup.go and attempt.go explain how a block's Cleanup and Retry fit into the walk.
//
// A host that fails with no rescue, or is unreachable, is excluded: it leaves
// ansible_play_hosts and takes no part in later plays. When the plays are over, the
// hosts' states make the recap and the run's error.
//
// # Locks
//
// One mutex, run.mu, guards the progress of all hosts. It is never held while waiting,
// publishing, evaluating a template or calling the program's code. The inventory and
// each host's variables have locks of their own, since other hosts' templates read them.
package engine
