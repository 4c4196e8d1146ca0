package pytext

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/drover/drover/internal/value"
)

// FromJSON reads JSON as Python does: keys keep their order, integers are
// exact, and NaN and Infinity are numbers. Errors quote none of the data.
func FromJSON(data []byte) (any, error) {
	if bytes.Contains(data, []byte("NaN")) || bytes.Contains(data, []byte("Infinity")) {
		data = nonFinite.ReplaceAllFunc(data, func(token []byte) []byte {
			switch token[0] {
			case 'N':
				return []byte(nanNumber)
			case 'I':
				return []byte("1e999")
			}
			return token
		})
	}
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	v, err := decodeJSON(d, 0)
	if err == nil {
		if _, end := d.Token(); !errors.Is(end, io.EOF) {
			err = errors.New("extra data after the value")
		}
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if _, quotes := errors.AsType[*json.SyntaxError](err); quotes {
		err = errors.New("unexpected character")
	}
	if err != nil {
		return nil, fmt.Errorf("invalid JSON near byte %d: %w", d.InputOffset(), err)
	}
	return v, nil
}

// nonFinite finds Python's two words outside strings. nanNumber takes NaN through Go's decoder.
var nonFinite = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\bNaN\b|\bInfinity\b`)

const nanNumber = "-0.0E+999999"

// maxJSONDepth is how many lists and objects may be inside one another.
const maxJSONDepth = 1000

func decodeJSON(d *json.Decoder, depth int) (any, error) {
	token, err := d.Token()
	switch t := token.(type) {
	case json.Number:
		return jsonNumber(string(t))
	case json.Delim:
		if depth >= maxJSONDepth {
			return nil, fmt.Errorf("nested more than %d deep", maxJSONDepth)
		}
		members := []any{}
		for d.More() {
			v, err := decodeJSON(d, depth+1)
			if err != nil {
				return nil, err
			}
			members = append(members, v)
		}
		_, err = d.Token() // the closing bracket
		if t == '{' {
			return value.NewDict(members...), err
		}
		return members, err
	}
	return token, err
}

func jsonNumber(s string) (any, error) {
	if s == nanNumber {
		return math.NaN(), nil
	}
	if strings.ContainsAny(s, ".eE") {
		f, _ := strconv.ParseFloat(s, 64) // too large is infinite
		return f, nil
	}
	if n, err := strconv.Atoi(s); err == nil {
		return n, nil
	}
	if len(strings.TrimPrefix(s, "-")) > MaxDigits {
		return nil, fmt.Errorf("an integer has more than %d digits", MaxDigits)
	}
	n, _ := new(big.Int).SetString(s, 10) // the decoder has checked the digits
	return n, nil
}
