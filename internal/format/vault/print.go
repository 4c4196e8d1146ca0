package vault

import (
	"fmt"
	"log/slog"

	"github.com/drover/drover/internal/safety/conceal"
)

// Format implements [fmt.Formatter], so that no verb shows the password.
func (k Key) Format(f fmt.State, verb rune) { conceal.Format(f, verb, k) }

// LogValue gives slog the fields that are set, with the password masked.
func (k Key) LogValue() slog.Value { return conceal.LogValue(k) }
