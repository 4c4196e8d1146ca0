package ability

import "context"

// KernelParameters are those of a target's running kernel, named as for sysctl.
// What the kernel will not take is a *[Rejection]. With ignoreUnknown, a name that it lacks is passed over.
type KernelParameters interface {
	// ReadKernelParameter returns the value, which is empty if the parameter is unknown or may not be read.
	// Several numbers have tabs between them.
	ReadKernelParameter(ctx context.Context, name string) (string, error)
	// SetKernelParameter gives a parameter its value until the next boot.
	SetKernelParameter(ctx context.Context, name, value string, ignoreUnknown bool) error
	// LoadKernelParameters sets all that a file in the format of sysctl.conf lists. It goes on after one that is rejected.
	LoadKernelParameters(ctx context.Context, file string, ignoreUnknown bool) error
}
