// Package playbook loads Ansible's files (playbooks, roles, inventories, vaults
// and ansible.cfg) as the Go values that a drover.Runner runs.
//
// What is loaded can be mixed with plays, tasks and hosts written in Go, and
// playbooks can name a program's own actions, filters, lookups and strategies.
// Playbooks are code: their lookups can read files and run programs on the controller.
package playbook

// How loading flows
//
// Each method of a Loader starts a session: the Loader's settings made ready for use,
// with what has been read so far. A session lives as long as what it has loaded, since
// run-time includes and files of variables are read through it during a run.
//
// Loading goes from the outside in: playbook_file.go, play.go, role.go, tasks.go. Each
// step is taken at a place, which says where in a play an entry lies: its role, its
// files, its collections and module_defaults. An entry is one mapping in a list, such as
// a play, a block or a task, and its fields are that mapping sorted into keywords and
// the rest. Going into an entry copies the place. Keywords are put in the task at the
// level where they were written (keywords.go), and the engine hands them down.
//
// A call is a task's action and arguments as they were written (call.go). It is bound
// while loading, which fills in Action and Args, and settled for each host and loop
// item, which works out the names that are templates (settle.go).
//
// An import is replaced by its tasks while loading (import.go). An include is loaded
// when a host gets to it (include.go). An expansion counts what either grows to. A
// survey looks on for Loader.Needs (needs_survey.go).
//
// Under internal, finder says what an action's name means, routes finds the way to a
// host, argspec checks a role's arguments, invfile reads inventories and files of
// variables, and config reads ansible.cfg.
