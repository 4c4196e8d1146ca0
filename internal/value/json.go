package value

import (
	"bytes"
	"encoding/json"
)

// MarshalJSON writes the entries in order, with scalars as [Plain] gives them.
func (d *Dict) MarshalJSON() ([]byte, error) { return JSON(d) }

// MarshalJSON writes the names as a list.
func (n *Names) MarshalJSON() ([]byte, error) { return JSON(n) }

// MarshalJSON writes the day without a time.
func (d Date) MarshalJSON() ([]byte, error) { return JSON(d) }

// MarshalText writes the day without a time.
func (d Date) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// MarshalJSON writes null.
func (o Omit) MarshalJSON() ([]byte, error) { return JSON(o) }

// MarshalJSON writes the text.
func (l Lazy) MarshalJSON() ([]byte, error) { return JSON(l) }

// JSON encodes a canonical value as its [Plain] form would be, but keeps the
// order of dictionaries. A Deferred is written as its source, so a secret stays encrypted.
func JSON(v any) ([]byte, error) {
	w := &jsonWriter{}
	w.scalars = json.NewEncoder(&w.out)
	w.scalars.SetEscapeHTML(false) // the caller's own encoder decides that
	w.value(v)
	return w.out.Bytes(), w.err
}

type jsonWriter struct {
	out     bytes.Buffer
	scalars *json.Encoder
	err     error
}

func (w *jsonWriter) value(v any) {
	switch v := v.(type) {
	case []any:
		w.list(v)
	case *Names:
		w.list(v.Items())
	case Mapping:
		w.mapping(v)
	case Deferred:
		w.scalar(v.Source())
	default:
		// A program may have put a Go value of its own among canonical ones.
		switch converted := Of(v).(type) {
		case []any, Mapping:
			w.value(converted)
		default:
			w.scalar(Plain(converted))
		}
	}
}

func (w *jsonWriter) list(items []any) {
	w.out.WriteByte('[')
	for i, item := range items {
		if i > 0 {
			w.out.WriteByte(',')
		}
		w.value(item)
	}
	w.out.WriteByte(']')
}

func (w *jsonWriter) mapping(m Mapping) {
	w.out.WriteByte('{')
	separator := ""
	for key, member := range m.All() {
		w.out.WriteString(separator)
		w.scalar(KeyText(key))
		w.out.WriteByte(':')
		w.value(member)
		separator = ","
	}
	w.out.WriteByte('}')
}

func (w *jsonWriter) scalar(v any) {
	if err := w.scalars.Encode(v); err != nil {
		w.err = err
		return
	}
	w.out.Truncate(w.out.Len() - 1) // the encoder's newline
}
