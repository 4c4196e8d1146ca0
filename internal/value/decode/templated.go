package decode

import "reflect"

// TemplatedArgs returns the arguments that an action keeps in a rest field tagged
// `eval:"bind"`. They may hold templates, which are evaluated when it is bound.
func TemplatedArgs(action any) map[string]any {
	args := reflect.ValueOf(action)
	if args.Kind() != reflect.Struct {
		return nil
	}
	for _, f := range Fields(args.Type()) {
		if f.Rest && len(f.index) == 1 && args.Type().Field(f.index[0]).Tag.Get("eval") == "bind" {
			own, _ := args.Field(f.index[0]).Interface().(map[string]any)
			return own
		}
	}
	return nil
}
