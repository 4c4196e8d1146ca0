package invoke

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/drover/drover/internal/python/catalog"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
)

// request asks server.py for one run.
type request struct {
	bundle *catalog.Bundle
	// fields are the members that do not depend on the process, as a JSON object.
	fields string
}

func newRequest(bundle *catalog.Bundle, args, internal *value.Dict, env map[string]string, once bool) *request {
	fields := value.NewDict("bundle", bundle.ID, "args", args, "internal", internal, "env", value.NewDict(), "limit", maxStream, "once", once)
	if len(env) > 0 {
		fields.Set("env", value.Of(env))
	}
	return &request{bundle, jinja.ToJSON(fields, 0, false)}
}

// encode returns the request's bytes, with the sources that are not in has, which it adds there.
func (r *request) encode(id int, has map[string]bool) []byte {
	message := fmt.Appendf(nil, `{"id":%d,`, id)
	var streams []byte
	if !has[r.bundle.ID] {
		has[r.bundle.ID] = true
		files, sources := map[string][2]any{}, [][2]any{}
		for _, name := range slices.Sorted(maps.Keys(r.bundle.Files)) {
			f := r.bundle.Files[name]
			if files[name] = [2]any{f.ID, f.Package}; !has[f.ID] {
				has[f.ID] = true
				sources, streams = append(sources, [2]any{f.ID, len(f.Packed())}), append(streams, f.Packed()...)
			}
		}
		define := map[string]any{"main": r.bundle.Main, "files": files, "warm": append([]string{}, r.bundle.Warm...)}
		members, _ := json.Marshal(map[string]any{"define": define, "sources": sources}) // plain values always encode
		message = append(append(message, members[1:len(members)-1]...), ',')
	}
	return slices.Concat(message, []byte(r.fields[1:]), []byte("\n"), streams)
}
