package lookup

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/drover/drover/internal/format/yaml"
)

var errNoKey = errors.New("a term must start with the key to look up")

func csvFile(r *Request, o *options) ([]any, error) {
	if len(r.Terms) == 0 {
		return nil, errNoKey
	}
	return r.eachText(func(term string) ([]any, error) {
		// As in Ansible, a term's options hold for the later terms too.
		var key string
		key, o = o.inline(term)
		if key == "" {
			return nil, errNoKey
		}
		cell, err := r.csvCell(key, o)
		if cell == nil {
			return nil, err
		}
		return flatten([]any{cell}, false), err
	})
}

// csvFormat is the options by which a CSV file is parsed.
type csvFormat struct {
	encoding, delimiter string
	keyColumn           int
}

// A csvTable is a CSV file, which is parsed only as far as lookups have had to go.
type csvTable struct {
	csvFormat

	mu   sync.Mutex
	rows map[string]string // for each key, the text from its first row on; nil if the table serves only one lookup
	rest string
}

func (r *Request) csvCell(key string, o *options) (any, error) {
	format := csvFormat{o.text("encoding", "utf-8"), strings.Replace(o.text("delimiter", "TAB"), "TAB", "\t", 1), o.integer("keycol", 0)}
	table, err := parsed(r, o.text("file", "ansible.csv"), format, func(data []byte, kept bool) (*csvTable, error) {
		return r.openCSV(data, format, kept)
	})
	if err != nil {
		return nil, err
	}
	row, err := table.find(key)
	if err != nil {
		return nil, err
	}
	if row == nil {
		return o.get("default", nil), nil
	}
	return column(row, o.integer("col", 1))
}

func (r *Request) openCSV(data []byte, format csvFormat, kept bool) (*csvTable, error) {
	data, err := decoded(data, format.encoding)
	if err != nil {
		return nil, err
	}
	text, err := yaml.DecodeText(data)
	if err != nil {
		return nil, err
	}
	if utf8.RuneCountInString(format.delimiter) != 1 || strings.ContainsAny(format.delimiter, "\"\r\n") {
		return nil, errors.New("the delimiter must be one character other than a quote or a line end, or TAB")
	}
	table := &csvTable{csvFormat: format, rest: strings.TrimLeft(text, "\n")}
	if kept {
		table.rows = map[string]string{}
	}
	return table, r.Call.Hold(text)
}

// find returns the first row that has a key, or nil. A row without the key's column fails the lookups that get to it.
func (t *csvTable) find(key string) (row []string, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if text, known := t.rows[key]; known {
		row, _ = t.cutRow(nil, text)
		return row, nil
	}
	for t.rest != "" {
		var rest string
		row, rest = t.cutRow(row[:0], t.rest)
		found, err := column(row, t.keyColumn)
		if err != nil {
			return nil, err
		}
		if _, known := t.rows[found]; !known && t.rows != nil {
			t.rows[found] = t.rest
		}
		t.rest = rest
		if found == key {
			return row, nil
		}
	}
	return nil, nil
}

// cutRow appends the fields of the row that text starts with, and returns the text from the next row on.
func (f csvFormat) cutRow(row []string, text string) (_ []string, rest string) {
	for more := true; more; text, more = strings.CutPrefix(text, f.delimiter) {
		var field string
		field, text = cutField(text, f.delimiter)
		row = append(row, field)
	}
	return row, strings.TrimLeft(text, "\n")
}

// cutField returns the field that text starts with, and the rest from its delimiter or line end.
//
// Text after a closing quote is part of the field, as in Python. Package encoding/csv
// either refuses that, or takes the quote for text and runs on into the next rows.
func cutField(text, delimiter string) (field, rest string) {
	var quoted strings.Builder
	// A quote right after a closing one stands for itself, and opens the quotation again.
	for again := false; strings.HasPrefix(text, `"`); again = true {
		if again {
			quoted.WriteByte('"')
		}
		var part string
		part, text, _ = strings.Cut(text[1:], `"`)
		quoted.WriteString(part)
	}
	end := strings.IndexAny(text, delimiter+"\n")
	if end < 0 {
		end = len(text)
	}
	return quoted.String() + text[:end], text[end:]
}

func column(row []string, i int) (string, error) {
	if i < -len(row) || i >= len(row) {
		return "", fmt.Errorf("a row has no column %d", i)
	}
	return row[(i+len(row))%len(row)], nil
}
