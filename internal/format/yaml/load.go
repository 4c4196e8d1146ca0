package yaml

import (
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"

	goyaml "go.yaml.in/yaml/v4"

	"github.com/drover/drover/internal/format/vault"
)

// Loader reads the files of a play's author. The zero value reads every string
// as literal text and opens no vault.
type Loader struct {
	Keys vault.Keyring
	// Template gives the value of each string that is not a key or under
	// !unsafe. Node.Value calls it, at most once a node.
	Template func(src string, pos Pos) any
	// Warn is told of duplicate keys.
	Warn func(string)
	// RefuseDuplicates makes a duplicate key an error instead.
	RefuseDuplicates bool
}

// Parse reads one YAML or JSON document, which may be a vault. The Node is nil
// if the document is empty or null. Any error is an *Error.
func (l *Loader) Parse(file string, data []byte) (*Node, error) { return l.parse(file, data, false) }

// ParseData is Parse for variables and inventories. They hold passwords, so errors give a place and quote no line.
func (l *Loader) ParseData(file string, data []byte) (*Node, error) { return l.parse(file, data, true) }

func (l *Loader) parse(file string, data []byte, private bool) (*Node, error) {
	text, encrypted, err := l.Text(file, data)
	if err != nil {
		return nil, err
	}
	b := l.builder(&source{file, text, encrypted || private, encrypted, l.Template})
	if json.Valid([]byte(text)) {
		return b.single(b.jsonDocument())
	}
	return b.single(b.documents())
}

// Text returns a file's content as DecodeText does, after decrypting it if it
// is a vault. Any error is an *Error.
func (l *Loader) Text(file string, data []byte) (text string, encrypted bool, err error) {
	text, err = DecodeText(data)
	if encrypted = err == nil && vault.IsEncrypted([]byte(text)); encrypted {
		if data, err = vault.Decrypt([]byte(text), l.Keys); err == nil {
			text, err = DecodeText(data)
		}
	}
	if err != nil {
		return "", encrypted, &Error{Pos: Pos{File: file}, Err: err}
	}
	return text, encrypted, nil
}

// Decode returns the value of one untrusted document: its strings stay strings, and errors quote none of it.
func Decode(data []byte) (any, error) {
	b, err := untrusted(data)
	if err != nil {
		return nil, err
	}
	n, err := b.single(b.documents())
	return n.Value(), err
}

// DecodeAll is Decode for any number of documents.
func DecodeAll(data []byte) ([]any, error) {
	b, err := untrusted(data)
	if err != nil {
		return nil, err
	}
	docs, err := b.documents()
	values := make([]any, len(docs))
	for i, doc := range docs {
		values[i] = doc.Value()
	}
	return values, err
}

func untrusted(data []byte) (*builder, error) {
	text, err := DecodeText(data)
	b := new(Loader).builder(&source{text: text, private: true})
	b.untrusted = true
	return b, err
}

func (b *builder) single(docs []*Node, err error) (*Node, error) {
	switch {
	case err != nil:
		return nil, err
	case len(docs) > 1:
		return nil, docs[1].Errorf("YAML parsing failed: expected a single document, but '---' starts another")
	case len(docs) == 0 || docs[0].IsNull():
		return nil, nil
	}
	return docs[0], nil
}

func (b *builder) documents() ([]*Node, error) {
	raw, err := compose(b.source.text)
	for text, tries := b.source.text, 0; err != nil && tries < maxRepairs; tries++ {
		repaired, ok := spaceComment(text, err)
		if !ok {
			break
		}
		text = repaired
		raw, err = compose(text)
	}
	if err != nil {
		return nil, b.source.syntaxError(err)
	}
	docs := make([]*Node, len(raw))
	for i, doc := range raw {
		if docs[i], err = b.build(doc, false); err != nil {
			return nil, err
		}
	}
	return docs, nil
}

func compose(text string) ([]*goyaml.Node, error) {
	loader, err := goyaml.NewLoader(strings.NewReader(text))
	var docs []*goyaml.Node
	for err == nil {
		doc := new(goyaml.Node)
		if err = loader.Load(doc); err == nil {
			docs = append(docs, doc.Content...)
		}
	}
	if errors.Is(err, io.EOF) {
		return docs, nil
	}
	return nil, err
}

const maxRepairs = 100

var tightComment = regexp.MustCompile(`^["'\]}]?#`)

// spaceComment puts a space before the comment in `"x"#comment`, if that is what
// err is about. Ansible accepts the form; the parser does not.
func spaceComment(text string, err error) (string, bool) {
	load, ok := errors.AsType[*goyaml.LoadError](err)
	lines := strings.Split(text, "\n")
	if !ok || load.Mark.Line < 1 || load.Mark.Line > len(lines) {
		return "", false
	}
	line, col := []rune(lines[load.Mark.Line-1]), load.Mark.Column-1
	if col < 1 || col > len(line) || !tightComment.MatchString(string(line[col-1:])) {
		return "", false
	}
	lines[load.Mark.Line-1] = string(line[:col]) + " " + string(line[col:])
	return strings.Join(lines, "\n"), true
}
