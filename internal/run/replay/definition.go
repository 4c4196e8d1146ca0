package replay

import (
	"maps"
	"reflect"
	"slices"
)

// A Definition is a task as it was written, with nothing evaluated, in digests.
type Definition struct {
	// Name is for messages. It has no secret that the run knew.
	Name string `json:"name"`
	// Parts has a digest for each keyword that is set. It tells which of them have changed.
	Parts map[string]string `json:"parts"`

	digest string // of all parts
}

// Define returns the definition of a task with these values for its keywords. One that is empty is left out.
// The keywords "name" and "action" tell whether a task that is not finished is still the same one.
func (j *Journal) Define(name string, keywords map[string]any) *Definition {
	d := &Definition{Name: j.secrets.Text(name), Parts: make(map[string]string, len(keywords))}
	for keyword, v := range NotEmpty(keywords) {
		d.Parts[keyword] = j.digest(v)
	}
	d.digest = j.digest(d.Parts)
	return d
}

// NotEmpty removes the members that are zero or have nothing in them, and returns the map.
// So a digest stays as it is when a later version has more to put in one.
func NotEmpty(members map[string]any) map[string]any {
	maps.DeleteFunc(members, func(_ string, v any) bool { return isEmpty(reflect.ValueOf(v)) })
	return members
}

// resembles reports whether d may be other after a mend. other may be nil.
func (d *Definition) resembles(other *Definition) bool {
	if other == nil {
		return false
	}
	if d.Parts["name"] != other.Parts["name"] {
		return len(differing(d.Parts, other.Parts)) == 1
	}
	return d.Parts["name"] != "" || d.Parts["action"] == other.Parts["action"]
}

// differing returns, sorted, the names that have another digest in a than in b.
func differing(a, b map[string]string) []string {
	names := slices.Concat(slices.Collect(maps.Keys(a)), slices.Collect(maps.Keys(b)))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return a[name] == b[name] })
}

// isEmpty reports whether v is zero, or a list or map with nothing in it.
func isEmpty(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Invalid:
		return true
	case reflect.Slice, reflect.Map:
		return v.Len() == 0
	}
	return v.IsZero()
}
