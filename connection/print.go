package connection

import (
	"fmt"

	"github.com/drover/drover/internal/conceal"
)

// Format implements [fmt.Formatter], so that no verb shows the password.
func (b Become) Format(f fmt.State, verb rune) { conceal.Format(f, verb, b) }

// MarshalJSON writes the fields that are set, with the password masked.
func (b Become) MarshalJSON() ([]byte, error) { return conceal.JSON(b) }
