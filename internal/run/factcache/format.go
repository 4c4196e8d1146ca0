package factcache

import (
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/pytext"
)

// A file of the earlier kind is a JSON object of the facts. One of the present kind has that
// object's text under payloadKey, and within it an object with typeKey stands for a value of that type.
const (
	payloadKey = "__payload__"
	typeKey    = "__ansible_type"

	taggedTypes = "_AnsibleTagged" // starts the types of values with tags, such as "may be a template"
	vaultTag    = "VaultedValue"
	dateType    = "AnsibleSerializableDate"
	timeType    = "AnsibleSerializableDateTime"
)

func object(data []byte) (*value.Dict, error) {
	v, err := pytext.FromJSON(data)
	if err != nil {
		return nil, err
	}
	d, ok := v.(*value.Dict)
	if !ok {
		return nil, errors.New("it is no JSON object")
	}
	return d, nil
}

func decodeEarlier(data []byte) (map[string]any, error) {
	d, err := object(data)
	return value.Map(d), err
}

func (c *Cache) decode(data []byte) (map[string]any, error) {
	outer, err := object(data)
	if err != nil {
		return nil, err
	}
	payload, _ := outer.Get(payloadKey)
	text, ok := payload.(string)
	if !ok {
		return nil, errors.New("it has no " + payloadKey)
	}
	inner, err := object([]byte(text))
	if err != nil {
		return nil, err
	}
	facts := map[string]any{}
	for name, v := range inner.All() {
		facts[name.(string)] = c.untyped(v)
	}
	return facts, nil
}

// untyped drops all tags but a vault's, so that no text of a file is ever a template.
func (c *Cache) untyped(v any) any {
	d, _ := v.(*value.Dict)
	kind, typed := d.Get(typeKey)
	if !typed {
		return mapMembers(v, c.untyped)
	}
	name, _ := kind.(string)
	if inner, ok := d.Get("value"); ok && strings.HasPrefix(name, taggedTypes) {
		if text, isText := inner.(string); isText && ciphertextOf(d) != "" {
			return c.Vaults.Restore(text, ciphertextOf(d))
		}
		return c.untyped(inner)
	}
	iso, _ := d.Get("iso8601")
	text, _ := iso.(string)
	if day, err := time.Parse(time.DateOnly, text); err == nil && name == dateType {
		return value.Date{Time: day}
	}
	if moment, err := pytext.ParseISOFormat(text); err == nil && name == timeType {
		return moment
	}
	return value.Missing{Err: fmt.Errorf("the fact cache has this value as the type %.40q, which drover cannot read", name)}
}

// ciphertextOf returns the !vault value that a tagged value was written as, or "".
func ciphertextOf(tagged *value.Dict) string {
	tags, _ := tagged.Get("tags")
	list, _ := tags.([]any)
	for _, entry := range list {
		tag, _ := entry.(*value.Dict)
		if kind, _ := tag.Get(typeKey); kind == vaultTag {
			ciphertext, _ := tag.Get("ciphertext")
			text, _ := ciphertext.(string)
			return text
		}
	}
	return ""
}

func (c *Cache) typed(v any) any {
	switch v := v.(type) {
	case string:
		// Without the tag, to_yaml would write it in clear in the next run.
		if encrypted, ok := c.Vaults.Encrypted(v); ok {
			tag := value.NewDict("ciphertext", encrypted, typeKey, vaultTag)
			return value.NewDict("value", v, "tags", []any{tag}, typeKey, taggedTypes+"Str")
		}
	case value.Date:
		return value.NewDict("iso8601", v.String(), typeKey, dateType)
	case time.Time:
		return value.NewDict("iso8601", pytext.ISOFormat(v, "T"), "fold", 0, typeKey, timeType)
	}
	return mapMembers(v, c.typed)
}

// mapMembers returns a list or dictionary of what f makes of each member of v. Any other v is returned as it is.
func mapMembers(v any, f func(any) any) any {
	switch v := v.(type) {
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = f(item)
		}
		return items
	case *value.Dict:
		d := value.NewDict()
		for key, member := range v.All() {
			d.Set(key, f(member))
		}
		return d
	}
	return v
}

func (c *Cache) encode(facts map[string]any) string {
	payload := jinja.ToJSON(c.typed(value.Of(facts)), 0, false)
	return jinja.ToJSON(value.NewDict(payloadKey, payload), 0, false)
}

func encodeEarlier(facts map[string]any) string { return jinja.ToJSON(value.Of(facts), 4, false) }

// dropUnfit removes the facts that would not be read back as they are, and returns an error that names them.
func dropUnfit(facts map[string]any) error {
	var unfit []string
	for _, name := range slices.Sorted(maps.Keys(facts)) {
		if !fitsAsKey(name) || !fits(value.Of(facts[name])) {
			unfit = append(unfit, name)
			delete(facts, name)
		}
	}
	if unfit == nil {
		return nil
	}
	return fmt.Errorf("a file cannot hold the values of %q", unfit)
}

func fits(v any) bool {
	switch v := v.(type) {
	case nil, bool, int, *big.Int, float64, value.Date, time.Time, *value.Names:
		return true
	case string:
		return utf8.ValidString(v)
	case []any:
		return !slices.ContainsFunc(v, func(item any) bool { return !fits(item) })
	case *value.Dict:
		for key, member := range v.All() {
			if !fitsAsKey(key) || !fits(member) {
				return false
			}
		}
		return true
	}
	return false
}

// fitsAsKey refuses the keys by which Ansible marks a value. With one of those,
// a host could have Ansible take its text for a template, and run it on the controller.
func fitsAsKey(key any) bool {
	text, _ := key.(string)
	return !strings.HasPrefix(text, "__ansible_") && fits(key)
}
