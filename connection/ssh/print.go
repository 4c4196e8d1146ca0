package ssh

import (
	"fmt"
	"log/slog"
	"strings"

	"github.com/drover/drover/internal/safety/conceal"
)

// String names the host and shows no secret.
func (d Dialer) String() string { return "ssh " + strings.TrimPrefix(d.User+"@"+d.Host, "@") }

// Format implements [fmt.Formatter], so that no verb shows passwords and keys.
// Options and Args are masked too, since a ProxyCommand or a SetEnv can hold one.
func (d Dialer) Format(f fmt.State, verb rune) { conceal.Format(f, verb, d) }

// LogValue gives slog the fields that are set, with passwords and keys masked.
func (d Dialer) LogValue() slog.Value { return conceal.LogValue(d) }
