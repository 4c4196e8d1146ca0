package yaml

import (
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf8"

	goyaml "go.yaml.in/yaml/v4"
)

// jsonDocument reads a text that is valid JSON. YAML 1.1 would misread its
// tabs, surrogate pairs, long keys and numbers such as 1e3.
func (b *builder) jsonDocument() ([]*Node, error) {
	r := &jsonReader{text: b.source.text, line: 1, col: 1}
	r.decoder = json.NewDecoder(strings.NewReader(r.text))
	r.decoder.UseNumber()
	raw, err := r.node()
	if err != nil {
		return nil, b.source.syntaxError(err)
	}
	doc, err := b.build(raw, false)
	return []*Node{doc}, err
}

type jsonReader struct {
	decoder           *json.Decoder
	text              string
	offset, line, col int
}

func (r *jsonReader) node() (*goyaml.Node, error) {
	r.advance()
	n := &goyaml.Node{Kind: goyaml.ScalarNode, Line: r.line, Column: r.col}
	token, err := r.decoder.Token()
	switch t := token.(type) {
	case json.Delim:
		return n, r.collection(n, t)
	case string:
		n.Value, n.Style = t, goyaml.DoubleQuotedStyle
	case bool:
		n.Value = strconv.FormatBool(t)
	case json.Number:
		if n.Value = t.String(); strings.ContainsAny(n.Value, ".eE") {
			n.Tag, n.Style = "!!float", goyaml.TaggedStyle
		}
	}
	return n, err
}

func (r *jsonReader) collection(n *goyaml.Node, open json.Delim) error {
	n.Kind = goyaml.SequenceNode
	if open == '{' {
		n.Kind = goyaml.MappingNode
	}
	for r.decoder.More() {
		child, err := r.node()
		if err != nil {
			return err
		}
		n.Content = append(n.Content, child)
	}
	if open == '{' && len(n.Content) == 2 && n.Content[1].Style == goyaml.DoubleQuotedStyle {
		unwrap(n, n.Content[0].Value, *n.Content[1])
	}
	_, err := r.decoder.Token()
	return err
}

// unwrap reads the objects that stand for YAML's tags in JSON.
func unwrap(n *goyaml.Node, key string, text goyaml.Node) {
	if key == "__ansible_unsafe" || key == "__ansible_vault" {
		*n = text
		n.Tag = "!" + strings.TrimPrefix(key, "__ansible_")
		n.Style |= goyaml.TaggedStyle
	}
}

// advance moves line and col to the next token.
func (r *jsonReader) advance() {
	next := len(r.text) - len(strings.TrimLeft(r.text[r.decoder.InputOffset():], " \t\n,:"))
	for ; r.offset < next; r.offset++ {
		if c := r.text[r.offset]; c == '\n' {
			r.line, r.col = r.line+1, 1
		} else if utf8.RuneStart(c) {
			r.col++
		}
	}
}
