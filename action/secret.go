package action

import (
	"fmt"
	"maps"
	"slices"

	"github.com/drover/drover/internal/value/decode"
)

// withOwnSecrets returns the evaluated arguments, and with them the text of each
// connection.Secret in those of p's fields that take any data, such as a file's content.
func withOwnSecrets(p ActionPlugin, v Vars, evaluated map[string]any) (map[string]any, error) {
	_, takesItself := p.(Binder)
	if _, byFields := p.(decode.Holder); takesItself && !byFields {
		return evaluated, nil
	}
	own := decode.FetchedArgs(p, evaluated)
	if len(own) == 0 {
		return evaluated, nil
	}
	all := make(map[string]any, len(evaluated)+len(own))
	maps.Copy(all, evaluated)
	for _, name := range slices.Sorted(maps.Keys(own)) {
		arg, err := resolve(v, own[name])
		if err != nil {
			return evaluated, fmt.Errorf("Error while resolving value for '%s': %w", name, err)
		}
		all[name] = arg
	}
	return all, nil
}
