// Package drovertest helps to test orchestration logic, actions and transports.
//
// A [Host] is a fake target in memory. One from [NewMachine] is a simulated Debian, on which
// whole roles run, and one from [NewHost] has only files and rules for commands. A [Recorder]
// keeps a run's events, and [Stubs] replaces actions. They use ordinary timers, so within
// testing/synctest a retry of an hour takes no time. [SSHServer] is a real target on loopback.
// [TestPlays] checks that plays converge, and [TestAction] and [TestDialer] check
// an action and a transport against their contracts.
package drovertest
