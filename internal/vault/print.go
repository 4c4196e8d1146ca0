package vault

import (
	"fmt"

	"github.com/drover/drover/internal/conceal"
)

// Format implements [fmt.Formatter], so that no verb shows the password.
func (k Key) Format(f fmt.State, verb rune) { conceal.Format(f, verb, k) }

// MarshalJSON writes the fields that are set, with the password masked.
func (k Key) MarshalJSON() ([]byte, error) { return conceal.JSON(k) }
