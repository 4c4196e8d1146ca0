package printed

import (
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

// secretsKey is where modules of ansible-core 2.22 and later list the values, such as
// their no_log arguments, that they leave to the controller to mask.
const secretsKey = "_ansible_new_secrets"

// TakeSecrets removes from a module's outcome the values that are to be masked, and returns them.
func TakeSecrets(out *result.Outcome) []string {
	data, _ := out.Data.(*value.Dict)
	listed, ok := data.Get(secretsKey)
	if !ok {
		return nil
	}
	data = data.Clone()
	data.Delete(secretsKey)
	out.Data = data
	return decode.Leaves(nil, listed)
}
