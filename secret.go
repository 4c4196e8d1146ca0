package drover

import (
	"context"

	"github.com/drover/drover/connection"
)

// Secret is text that a run fetches when a task first needs it, and masks in its events and errors.
type Secret = connection.Secret

// NewSecret is [connection.NewSecret].
func NewSecret(name string, fetch func(context.Context) (string, error)) *Secret {
	return connection.NewSecret(name, fetch)
}
