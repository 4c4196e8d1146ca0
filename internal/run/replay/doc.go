// Package replay writes a run's journal, and tells a resumed run what is finished.
//
// # Records
//
// The unit is [Work]: one host's task, or a part of one, which is a loop item or a step.
// Work that can change something has a start record, which is synced before it runs.
// All work has a result record, which is written before the result is applied. The file
// record.go lists the other kinds.
//
// # What a resumed run keeps
//
// Reading the records gives each host a list of tasks. The list is cut at the result that
// stopped the host, since what followed it, such as an always section, has to follow that task again.
// The task itself keeps the parts that are finished. Cleanup has undone its block or function, so
// there the cut goes back to the start of that. Nothing is ever removed from a journal:
// reading makes the same cuts again wherever a run ended, and wherever one has asked to go back.
// mend.go finds a task that has been edited since, and items.go and items_merge.go a loop's items.
//
// # Secrets
//
// With a key, every record but a run's first is encrypted. Without one, what no_log
// hides and each value that holds a known secret is withheld, and fails the task that reads it.
package replay
