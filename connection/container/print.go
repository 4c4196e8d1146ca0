package container

import (
	"fmt"

	"github.com/drover/drover/internal/conceal"
)

// Format implements [fmt.Formatter], so that no verb shows the secrets of Via and Become.
func (d Dialer) Format(f fmt.State, verb rune) { conceal.Format(f, verb, d) }

// MarshalJSON writes the fields that are set, with the secrets of Via and Become masked.
func (d Dialer) MarshalJSON() ([]byte, error) { return conceal.JSON(d) }
