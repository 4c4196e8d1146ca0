package playbook

import (
	"fmt"

	"github.com/drover/drover/internal/conceal"
)

// Format implements [fmt.Formatter], so that no verb shows the password.
func (k VaultKey) Format(f fmt.State, verb rune) { conceal.Format(f, verb, k) }

// MarshalJSON writes the fields that are set, with the password masked.
func (k VaultKey) MarshalJSON() ([]byte, error) { return conceal.JSON(k) }

// Format implements [fmt.Formatter], so that no verb shows the passwords.
func (c Config) Format(f fmt.State, verb rune) { conceal.Format(f, verb, c) }

// MarshalJSON writes the fields that are set, with the passwords masked.
func (c Config) MarshalJSON() ([]byte, error) { return conceal.JSON(c) }
