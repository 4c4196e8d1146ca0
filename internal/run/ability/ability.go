// Package ability has the optional interfaces through which a connection answers
// for its target, where a built-in action would otherwise run a shell script there.
//
// An action finds one with connection.As, and falls back on its script. Each stands
// alone: that a connection has one, or is a remote.FileSystem, says nothing of the others.
// A connection's methods are called concurrently; a fallback serves one task. When the link
// is lost, their errors wrap connection.ErrUnreachable, and when the context ends, its error.
package ability

import (
	"context"
	"time"
)

// A LinkChecker finds out whether the target answers, without running a command.
type LinkChecker interface {
	CheckLink(ctx context.Context) error
}

// A Launcher prepares for a task's command by itself. Its Exec gets the command as the
// task wrote it, and answers for the working directory, for variables and for a missing program.
type Launcher interface {
	// AdmitCommand says whether a command with that guard is to run.
	AdmitCommand(ctx context.Context, g Guard) (Admission, error)
}

// A Guard is what must hold for a command to run.
type Guard struct {
	// Dir is the working directory. Empty means the login's.
	Dir string
	// Creates and Removes, if not empty, are glob patterns that may start with ~ and hold $NAME.
	// Nothing may match Creates, and something must match Removes.
	Creates, Removes string
	// Literal takes Creates and Removes for plain names, and follows links.
	Literal bool
}

// An Admission is a [Launcher]'s answer.
type Admission int

// The admissions.
const (
	Admitted       Admission = iota
	AlreadyCreated           // something matches Creates
	AlreadyRemoved           // nothing matches Removes
)

// A TempMaker makes temporary files and directories.
type TempMaker interface {
	// MakeTemp returns the path of what it made, which only the user may use.
	MakeTemp(ctx context.Context, t Temp) (string, error)
}

// A Temp describes a temporary file or directory.
type Temp struct {
	// Dir is where to make it, and may start with ~ and hold $NAME. Empty means the target's usual place.
	Dir       string
	Name      string
	Directory bool
}

// A ZoneSource knows the time zone of the target's wall clock.
type ZoneSource interface {
	TargetZone(ctx context.Context) (*time.Location, error)
}

// An OwnerSource knows to whom the user can give files.
type OwnerSource interface {
	// PossibleOwners returns those of the wanted names that the target has accounts for.
	// Unless the user may give files away, privileged is false and there are none.
	PossibleOwners(ctx context.Context, wanted Owners) (known Owners, privileged bool, err error)
}

// Owners are names of accounts.
type Owners struct{ Users, Groups []string }

// A ProgramSource runs programs that need not be files on the target.
type ProgramSource interface {
	// ProvidesProgram reports whether Exec takes that bare name for a program.
	ProvidesProgram(ctx context.Context, name string) (bool, error)
}

// A BootSource tells one boot of the target from the next.
type BootSource interface {
	// TargetBootID returns text that is different after each boot.
	TargetBootID(ctx context.Context) (string, error)
}

// A NetworkSource states how the target is set up to reach the network.
type NetworkSource interface {
	TargetNetwork(ctx context.Context) (Network, error)
}

// Network is a [NetworkSource]'s answer. Proxies are those of the task's environment.
type Network struct {
	// HTTPTool is the program that can make requests: "curl", "gnu-wget", "wget" or empty.
	HTTPTool string
	// PortTool reports that the target has bash or nc, with which to try a port.
	PortTool bool
	// Authorities are the certificates that the target trusts, in PEM.
	Authorities []byte
}

// A LocalDialer is a connection.Dialer, not a connection, so that it can be asked without a login.
type LocalDialer interface {
	// OnController reports whether commands run on the machine that the program runs on.
	OnController() bool
}
