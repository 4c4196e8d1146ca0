package lookup

import (
	"errors"
	"fmt"
	"strings"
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
		text, err := r.csvText(o)
		if err != nil {
			return nil, err
		}
		cell, err := csvCell(text, key, o)
		if cell == nil {
			return nil, err
		}
		return flatten([]any{cell}, false), err
	})
}

func (r *Request) csvText(o *options) (string, error) {
	data, err := r.readTable(o, "ansible.csv")
	if err != nil {
		return "", err
	}
	text, err := yaml.DecodeText(data)
	if err != nil {
		return "", err
	}
	return r.held(text)
}

func csvCell(text, key string, o *options) (any, error) {
	delimiter := strings.Replace(o.text("delimiter", "TAB"), "TAB", "\t", 1)
	if utf8.RuneCountInString(delimiter) != 1 || strings.ContainsAny(delimiter, "\"\r\n") {
		return nil, errors.New("the delimiter must be one character other than a quote or a line end, or TAB")
	}
	keyColumn := o.integer("keycol", 0)
	var row []string
	for text = strings.TrimLeft(text, "\n"); text != ""; text = strings.TrimLeft(text, "\n") {
		row = row[:0]
		for more := true; more; text, more = strings.CutPrefix(text, delimiter) {
			var field string
			field, text = cutField(text, delimiter)
			row = append(row, field)
		}
		found, err := column(row, keyColumn)
		if err != nil {
			return nil, err
		}
		if found == key {
			return column(row, o.integer("col", 1))
		}
	}
	return o.get("default", nil), nil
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
