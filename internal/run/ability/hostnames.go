package ability

import "context"

// Hostnames are the names that a target has for itself. What the target will not do is a *[Rejection].
type Hostnames interface {
	// ReadHostnames returns the names, and what keeps them.
	ReadHostnames(ctx context.Context) (HostnameState, error)
	// SetHostname has systemd make name the current one and, with permanent, the one in /etc/hostname too.
	// Without permanent, name must be that one already, as systemd prefers it to any other.
	// A name that it rejects changes neither.
	SetHostname(ctx context.Context, name string, permanent bool) error
	// SetKernelHostname sets the current name alone, whatever the permanent one is, and needs no systemd.
	SetKernelHostname(ctx context.Context, name string) error
	// ResolveHostname returns the full name that the target's resolver has for the current one, or else that name itself.
	ResolveHostname(ctx context.Context) (string, error)
}

// HostnameState is how a target is named.
type HostnameState struct {
	// Systemd reports that systemd runs the target. Only then are Current and Permanent set.
	Systemd bool
	// Current is the kernel's name, and Permanent the one that it gets at boot.
	Current, Permanent string
	// Distribution is the ID in os-release, or empty.
	Distribution string
	// FileIsMounted reports that /etc/hostname is a mount point, as in Docker.
	FileIsMounted bool
}
