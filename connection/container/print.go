package container

import (
	"fmt"
	"log/slog"

	"github.com/drover/drover/internal/safety/conceal"
)

// String names the container and shows no secret.
func (d Dialer) String() string { return string(d.Kind) + " " + d.Name }

// Format implements [fmt.Formatter], so that no verb shows the secrets of Via and Become.
// The flags are masked too, since one can carry a token.
func (d Dialer) Format(f fmt.State, verb rune) { conceal.Format(f, verb, d) }

// LogValue gives slog the fields that are set, with the secrets of Via and Become masked.
func (d Dialer) LogValue() slog.Value { return conceal.LogValue(d) }
