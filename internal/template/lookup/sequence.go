package lookup

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
)

// shortSequence is [start-]end[/stride][:format].
var shortSequence = regexp.MustCompile(`^(?:(\d+)-)?(\d+)(?:/(-?\d+))?(?::(.+))?$`)

func sequence(r *Request, o *options) (results []any, err error) {
	if len(r.Terms) == 0 {
		return count(r, o)
	}
	for _, term := range r.Terms {
		more, err := count(r, sequenceOptions(jinja.Str(term), o))
		if err != nil {
			return nil, err
		}
		results = append(results, more...)
		if len(results) > maxResults {
			return nil, errTooMany
		}
	}
	return results, nil
}

func sequenceOptions(term string, o *options) *options {
	m := shortSequence.FindStringSubmatch(term)
	if m == nil {
		rest, o := o.inline(term)
		if rest != "" {
			o.failf("cannot read %q: expected key=value or [start-]end[/stride][:format]", rest)
		}
		return o
	}
	more := &value.Dict{}
	for i, name := range []string{"start", "end", "stride", "format"} {
		if m[i+1] != "" {
			more.Set(name, m[i+1])
		}
	}
	return o.with(more)
}

func count(r *Request, o *options) ([]any, error) {
	start, stride := o.integer("start", 1), o.integer("stride", 1)
	n, err := sequenceLength(o, start, stride)
	if err != nil {
		return nil, err
	}
	if n < 0 || n > maxResults {
		return nil, errTooMany
	}
	format, apply := o.text("format", "%d"), r.evaluator("format % n")
	results := make([]any, n)
	for i := range results {
		if results[i], err = apply(arguments{"format": format, "n": start + i*stride}); err != nil {
			return nil, fmt.Errorf("bad format %q: %w", format, err)
		}
	}
	return results, nil
}

func sequenceLength(o *options, start, stride int) (int, error) {
	end, n := o.integer("end", 0), o.integer("count", 0)
	switch {
	case o.has("count") == o.has("end"):
		return 0, errors.New("give either count or end")
	case n < 0:
		return 0, errors.New("count must not be negative")
	case stride == 0:
		return 0, nil
	case o.has("count"):
		return n, nil
	case stride > 0 && end < start:
		return 0, errors.New("to count backwards make stride negative")
	case stride < 0 && end > start:
		return 0, errors.New("to count forward don't make stride negative")
	}
	return (end-start)/stride + 1, nil
}
