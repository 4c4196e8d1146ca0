package lookup

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/drover/drover/internal/value"
)

func list(r *Request, _ *options) ([]any, error) { return r.Terms, nil }

func items(r *Request, _ *options) ([]any, error) { return flatten(r.Terms, false), nil }

func flattened(r *Request, _ *options) ([]any, error) { return flattenUntilNull(r.Terms), nil }

// flattenUntilNull opens all lists. As in Ansible, the word None or null ends the list that it is in.
func flattenUntilNull(terms []any) (flat []any) {
	for _, term := range terms {
		if inner, isList := term.([]any); isList && len(inner) == 1 {
			term = inner[0]
		}
		if term == "None" || term == "null" {
			break
		}
		if inner, isList := term.([]any); isList {
			flat = append(flat, flattenUntilNull(inner)...)
		} else {
			flat = append(flat, term)
		}
	}
	return flat
}

// flatten opens one level of lists, or all of them.
func flatten(terms []any, deep bool) []any {
	flat := make([]any, 0, len(terms))
	for _, term := range terms {
		inner, isList := term.([]any)
		if !isList {
			inner = []any{term}
		} else if deep {
			inner = flatten(inner, true)
		}
		flat = append(flat, inner...)
	}
	return flat
}

func indexedItems(r *Request, _ *options) ([]any, error) {
	results := flatten(r.Terms, false)
	for i, item := range results {
		results[i] = []any{i, item}
	}
	return results, nil
}

func randomChoice(r *Request, _ *options) ([]any, error) {
	if len(r.Terms) == 0 {
		return nil, nil
	}
	return []any{r.Terms[rand.IntN(len(r.Terms))]}, nil
}

func dict(r *Request, _ *options) (results []any, err error) {
	for _, term := range r.Terms {
		d, ok := term.(*value.Dict)
		if !ok {
			return nil, fmt.Errorf("expected a dictionary, got %s", kindOf(term))
		}
		for k, v := range d.All() {
			results = append(results, value.NewDict("key", k, "value", v))
		}
	}
	return results, nil
}

// columns reads each term as Python iterates over it.
func columns(terms []any) ([][]any, error) {
	if len(terms) == 0 {
		return nil, errors.New("at least one list is required")
	}
	lists := make([][]any, len(terms))
	for i, term := range terms {
		switch term := term.(type) {
		case []any:
			lists[i] = term
		case *value.Dict:
			lists[i] = term.Keys()
		case string:
			if len(term) > maxResults {
				return nil, errTooMany
			}
			lists[i] = anys(strings.Split(term, ""))
		default:
			return nil, fmt.Errorf("expected a list, got %s", kindOf(term))
		}
	}
	return lists, nil
}

func nested(r *Request, _ *options) ([]any, error) {
	lists, err := columns(r.Terms)
	if err != nil {
		return nil, err
	}
	rows := []any{[]any{}}
	for _, column := range lists {
		if len(column) > maxResults/max(len(rows), 1) {
			return nil, errTooMany
		}
		if int64(width(rows))*int64(len(column))+int64(width(column))*int64(len(rows)) > maxMembers {
			return nil, errTooWide
		}
		var longer []any
		for _, row := range rows {
			for _, item := range column {
				longer = append(longer, flatten([]any{row, item}, false))
			}
		}
		rows = longer
	}
	members := 0
	for i, row := range rows { // Ansible opens a second level of lists
		members += width(row.([]any))
		if members > maxMembers {
			return nil, errTooWide
		}
		rows[i] = flatten(row.([]any), false)
	}
	return rows, nil
}

// width returns how many items there are once one level of lists is opened.
func width(terms []any) (n int) {
	for _, term := range terms {
		if inner, isList := term.([]any); isList {
			n += len(inner)
		} else {
			n++
		}
	}
	return n
}

func together(r *Request, _ *options) ([]any, error) {
	lists, err := columns(r.Terms)
	if err != nil {
		return nil, err
	}
	rows := make([]any, len(slices.MaxFunc(lists, func(a, b []any) int { return len(a) - len(b) })))
	if len(rows) > maxMembers/len(lists) {
		return nil, errTooWide
	}
	for i := range rows {
		row := make([]any, len(lists))
		for j, column := range lists {
			if i < len(column) {
				row[j] = column[i]
			}
		}
		rows[i] = flatten(row, false)
	}
	return rows, nil
}

func subelements(r *Request, o *options) (results []any, err error) {
	parents, keys, o, err := subelementTerms(r.Terms, o)
	for _, parent := range parents {
		d, ok := parent.(*value.Dict)
		if !ok {
			return nil, fmt.Errorf("expected a dictionary, got %s", kindOf(parent))
		}
		if skipped(d) {
			continue
		}
		rest, children, err := cutList(d, keys, o.flag("skip_missing", false))
		if err != nil {
			return nil, err
		}
		for _, child := range children {
			results = append(results, []any{rest, child})
		}
	}
	return results, err
}

func subelementTerms(terms []any, o *options) (parents []any, keys []string, _ *options, err error) {
	usage := errors.New("expected a list or dictionary, the key of a list in each item, and optionally a dictionary of flags")
	if len(terms) < 2 || len(terms) > 3 {
		return nil, nil, o, usage
	}
	if len(terms) == 3 {
		flags, ok := terms[2].(*value.Dict)
		if !ok {
			return nil, nil, o, usage
		}
		o = o.with(flags)
	}
	key, isText := terms[1].(string)
	parents, isList := terms[0].([]any)
	d, isDict := terms[0].(*value.Dict)
	if !isText || !isList && !isDict {
		return nil, nil, o, usage
	}
	if !skipped(d) {
		for _, v := range d.All() {
			parents = append(parents, v)
		}
	}
	return parents, strings.Split(key, "."), o, nil
}

// skipped reports whether d is the registered result of a skipped task.
func skipped(d *value.Dict) bool {
	v, ok := d.Get("skipped")
	return ok && v != false
}

// cutList returns the list that keys lead to, and a copy of d without it.
func cutList(d *value.Dict, keys []string, skipMissing bool) (rest *value.Dict, children []any, err error) {
	v, found := d.Get(keys[0])
	inner, isDict := v.(*value.Dict)
	children, isList := v.([]any)
	rest = d.Clone()
	switch last := len(keys) == 1; {
	case last && isList:
		rest.Delete(keys[0])
		return rest, children, nil
	case last && found:
		return nil, nil, fmt.Errorf("the key '%s' should point to a list, got %s", keys[0], kindOf(v))
	case isDict:
		inner, children, err = cutList(inner, keys[1:], skipMissing)
		rest.Set(keys[0], inner)
		return rest, children, err
	case skipMissing:
		return nil, nil, nil
	}
	return nil, nil, fmt.Errorf("could not find '%s' key in iterated item", strings.Join(keys, "."))
}
