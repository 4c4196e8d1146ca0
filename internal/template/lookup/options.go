package lookup

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/internal/format/kv"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
)

// options reads a lookup's keyword arguments. The first fault is kept in err,
// which derived options share, and fails the lookup.
type options struct {
	accepted []string
	values   *value.Dict
	err      *error
	warn     func(msg string)
}

func (o *options) failf(format string, args ...any) {
	if *o.err == nil {
		*o.err = fmt.Errorf(format, args...)
	}
}

// only returns o with none of its values, but those of other.
func (o *options) only(other *value.Dict) *options {
	empty := *o
	empty.values = nil
	return empty.with(other)
}

// with returns o with more laid over it. As in Ansible, a name that the lookup does not have is passed over.
func (o *options) with(more *value.Dict) *options {
	derived := *o
	derived.values = o.values.Clone()
	for key, v := range more.All() {
		if o.accepts(key) {
			derived.values.Set(key, v)
		} else {
			o.warn(fmt.Sprintf("has no option '%v', and passes it over", key))
		}
	}
	return &derived
}

// withInline is with for options that are written within a term, where Ansible too refuses an unknown one.
func (o *options) withInline(more *value.Dict) *options {
	for _, key := range more.Keys() {
		if !o.accepts(key) {
			o.refuse(key)
			return o
		}
	}
	return o.with(more)
}

func (o *options) accepts(key any) bool {
	name, _ := key.(string)
	return slices.Contains(o.accepted, name)
}

func (o *options) refuse(key any) {
	o.failf("%w", refusef("unsupported option '%v' (supported: [%s])", key, strings.Join(o.accepted, ", ")))
}

// inline splits a term such as "key file=a.csv" into its subject and its options.
func (o *options) inline(term string) (string, *options) {
	if !strings.Contains(term, "=") {
		return term, o
	}
	pairs, subject, err := kv.Parse(term, false)
	if err != nil {
		o.failf("%w", err)
	}
	more := &value.Dict{}
	for _, p := range pairs {
		more.Set(p.Key, p.Value)
	}
	return strings.TrimSpace(subject), o.withInline(more)
}

// get returns an option, or absent if it is not given or None.
func (o *options) get(name string, absent any) any {
	if v, _ := o.values.Get(name); v != nil {
		return v
	}
	return absent
}

func (o *options) has(name string) bool { return o.get(name, nil) != nil }

func (o *options) text(name, absent string) string {
	if !o.has(name) {
		return absent
	}
	return jinja.Str(o.get(name, nil))
}

func (o *options) flag(name string, absent bool) bool {
	switch strings.ToLower(o.text(name, strconv.FormatBool(absent))) {
	case "true", "yes", "on", "1", "y", "t":
		return true
	case "false", "no", "off", "0", "n", "f":
	default:
		o.failf("option '%s' must be a boolean", name)
	}
	return false
}

func (o *options) integer(name string, absent int) int {
	n, err := strconv.Atoi(strings.TrimSuffix(o.text(name, strconv.Itoa(absent)), ".0"))
	if err != nil {
		o.failf("option '%s' must be an integer", name)
		return absent
	}
	return n
}

func (o *options) dict(name string) *value.Dict {
	d, ok := o.get(name, nil).(*value.Dict)
	if !ok && o.has(name) {
		o.failf("option '%s' must be a dictionary", name)
	}
	return d
}

// split reads a string or a list of strings, each divided at any of separators.
func (o *options) split(name, separators string) (parts []string) {
	for _, v := range flatten([]any{o.get(name, nil)}, true) {
		if v != nil {
			parts = append(parts, strings.FieldsFunc(jinja.Str(v), func(r rune) bool { return strings.ContainsRune(separators, r) })...)
		}
	}
	return parts
}
