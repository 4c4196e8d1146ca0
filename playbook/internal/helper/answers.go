package helper

import (
	"context"
	"fmt"

	"github.com/drover/drover/internal/run/hosts"
	"github.com/drover/drover/internal/value"
)

// answer returns what a plugin has asked for.
func (c *conversation) answer(ctx context.Context, question string, q *value.Dict) (any, error) {
	for key, member := range q.All() {
		// Only these may hold templates.
		member, err := c.decode(member, key == "variables" || key == "environment")
		if err != nil {
			return nil, err
		}
		q.Set(key, member)
	}
	switch question {
	case "get":
		return c.member(q)
	case "has":
		key, _ := q.Get("key")
		_, has := c.mapping(q).Get(key)
		return has, nil
	case "keys":
		return c.mapping(q).keys(), nil
	case "evaluate":
		return c.evaluate(q)
	case "parse":
		return c.parse(q)
	case "decrypt":
		data, _ := q.Get("data")
		if text, isText := data.(string); isText {
			data = []byte(text)
		}
		sealed, _ := data.([]byte)
		return c.helper.project.YAML.Keys.Open(sealed)
	case "inventory":
		var described *value.Dict
		c.inventory(func(g *hosts.Graph) { described = describeGraph(g) })
		return described, nil
	case "show":
		c.show(field[string](q, "level"), field[string](q, "text"))
		return nil, nil
	}
	if c.host == nil {
		return nil, fmt.Errorf("only an action plugin can reach a host (it asked for %s)", question)
	}
	return c.answerAction(ctx, question, q)
}

// show passes on what a plugin displays.
func (c *conversation) show(level, text string) {
	switch {
	case level == "output" && c.host != nil:
		c.host.Print(text)
	case c.jinja.Warn != nil:
		c.jinja.Warn(text)
	}
}
