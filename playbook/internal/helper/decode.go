package helper

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math/big"
	"time"

	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/internal/value/pytext"
)

// This file reads Python's messages, whose format encode.go describes.

func parseMessage(data []byte) (*value.Dict, error) {
	parsed, err := pytext.FromJSON(data)
	message, _ := parsed.(*value.Dict)
	if message == nil {
		return nil, errors.Join(errors.New("its message is malformed"), err)
	}
	return message, nil
}

// decode returns the canonical form of a member of a message, which it takes over. Unless templates
// is set, it makes none of the plugin's text. It may hold what [jinja.ForeignPlugins] get.
func (c *conversation) decode(v any, templates bool) (_ any, err error) {
	switch v := v.(type) {
	case string:
		return c.helper.fromDisk(v), nil
	case []any:
		for i := range v {
			if v[i], err = c.decode(v[i], templates); err != nil {
				return nil, err
			}
		}
	case *value.Dict:
		if parts, isTagged := get[[]any](v, tag); isTagged && len(parts) > 0 {
			return c.decodeTagged(parts[0], append(parts, nil)[1], templates)
		}
		for key, member := range v.All() {
			if member, err = c.decode(member, templates); err != nil {
				return nil, err
			}
			v.Set(key, member)
		}
	}
	return v, nil
}

func (c *conversation) decodeTagged(kind, part any, templates bool) (any, error) {
	text, _ := part.(string)
	switch kind {
	case "handed":
		number, _ := part.(int)
		if t, isTemplate := c.handedValue(number).(*jinja.Template); isTemplate && !templates {
			return c.returned(t), nil
		}
		return c.handedValue(number), nil
	case "object":
		decoded, err := c.decode(part, false)
		parts := append(decode.Texts(decode.Items(decoded)), "", "", "")
		return jinja.ForeignObject{Type: parts[0], Text: parts[1], Stored: parts[2]}, err
	case "undefined":
		return jinja.Broken{Err: &jinja.UndefinedError{Msg: text}}, nil
	case "omit":
		return value.Omit{}, nil
	case "template":
		if templates && jinja.HasTemplate(text) {
			return jinja.NewTemplate(text, jinja.Pos{}), nil
		}
		return text, nil
	case "bytes":
		return base64.StdEncoding.DecodeString(text)
	case "rawtext":
		data, err := base64.StdEncoding.DecodeString(text)
		return string(data), err
	case "date":
		day, err := time.Parse(time.DateOnly, text)
		return value.Date{Time: day}, err
	case "datetime":
		return pytext.ParseISOFormat(text)
	case "tuple", "pairs":
		decoded, err := c.decode(part, templates)
		items, _ := decoded.([]any)
		if kind == "tuple" || err != nil {
			return jinja.Tuple(items), err
		}
		return dictOf(items)
	}
	return nil, fmt.Errorf("Python has sent a value of the unknown kind %v", kind)
}

// returned stands for one of the author's templates that a plugin has handed back just as it got it.
// As in Ansible, it is text in a question, and is rendered if it is in the plugin's result.
func (c *conversation) returned(t *jinja.Template) any {
	switch {
	case c.process.busy:
		return templateText(t)
	case c.host == nil:
		return t // The template that made the call renders it, if it is used.
	}
	v, err := c.jinja.Resolve(t)
	if err != nil {
		return templateText(t)
	}
	return v
}

func dictOf(pairs []any) (*value.Dict, error) {
	d := value.NewDict()
	for _, entry := range pairs {
		pair, _ := entry.([]any)
		if len(pair) != 2 {
			return nil, errors.New("Python has sent a malformed dictionary")
		}
		switch pair[0].(type) {
		case nil, bool, int, *big.Int, float64, string, value.Date, time.Time:
			d.Set(pair[0], pair[1])
		default:
			return nil, errors.New("the plugin has made a dictionary with a key that is no text, number or date")
		}
	}
	return d, nil
}
