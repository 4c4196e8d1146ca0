package ability

import "fmt"

// A Rejection is the error of a system's program that ran and would not do as it was asked.
type Rejection struct {
	// Status is the program's exit status. It is 0 for one that only complains, as sysctl may.
	Status         int
	Stdout, Stderr string
	// Step, where a method documents it, says which of several steps failed.
	Step string
}

// Error returns what the program printed, or else its status.
func (r *Rejection) Error() string {
	if r.Stdout == "" && r.Stderr == "" {
		return fmt.Sprintf("exit status %d", r.Status)
	}
	return r.Stdout + r.Stderr
}
