package connection

import (
	"cmp"
	"fmt"
	"log/slog"

	"github.com/drover/drover/internal/safety/conceal"
)

// String names the user and the method, and does not show the password.
func (b Become) String() string { return cmp.Or(b.User, "root") + " by " + cmp.Or(b.Method, "sudo") }

// Format implements [fmt.Formatter], so that no verb shows the password.
func (b Become) Format(f fmt.State, verb rune) { conceal.Format(f, verb, b) }

// LogValue gives slog the fields that are set, with the password masked.
func (b Become) LogValue() slog.Value { return conceal.LogValue(b) }

// Format implements [fmt.Formatter]. A Dialer that is no Formatter itself is
// shown by its type alone, since any of its fields may be secret.
func (t Target) Format(f fmt.State, verb rune) { conceal.Format(f, verb, t) }

// LogValue gives slog the fields that are set, as Format shows them.
func (t Target) LogValue() slog.Value { return conceal.LogValue(t) }
