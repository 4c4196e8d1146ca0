// Package drover runs tasks on many hosts, with Ansible's semantics, from a Go
// program. Each host gets one login, a command costs one round trip, and targets
// need nothing but a POSIX shell.
//
// Describe the hosts with package inventory, write a [Play] or load one with
// package playbook, and call [Runner.Run]. Its Callbacks receive typed events
// while the play runs. [Steps] and [Do] let a task be plain Go, with typed results.
//
// Four interfaces extend it: action.ActionPlugin is what a task does,
// strategy.Strategy decides which hosts advance, connection.Connection reaches a
// host, and executor.TaskExecutor wraps every task. An executor.Interceptor sees
// each call of an action as it will run. Package drovertest has fake hosts on which
// to test all of them. With a journal.Journal, a run goes on where an earlier one stopped.
//
// A Go string is always literal. Only [Template] and [Expr] values are
// evaluated, and nothing that comes from a host ever becomes one.
package drover
