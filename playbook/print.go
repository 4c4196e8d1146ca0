package playbook

import (
	"fmt"
	"log/slog"

	"github.com/drover/drover/internal/safety/conceal"
)

// Format implements [fmt.Formatter], so that no verb shows the password.
func (k VaultKey) Format(f fmt.State, verb rune) { conceal.Format(f, verb, k) }

// LogValue gives slog the fields that are set, with the password masked.
func (k VaultKey) LogValue() slog.Value { return conceal.LogValue(k) }

// Format implements [fmt.Formatter], so that no verb shows the passwords.
func (c Config) Format(f fmt.State, verb rune) { conceal.Format(f, verb, c) }

// LogValue gives slog the fields that are set, with the passwords masked.
func (c Config) LogValue() slog.Value { return conceal.LogValue(c) }
