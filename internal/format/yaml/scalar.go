package yaml

import (
	"cmp"
	"encoding/base64"
	"errors"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/internal/value"
)

// maxNumberLength bounds the quadratic cost of reading an integer.
const maxNumberLength = 4300

// The forms of yaml.org/type, as far as Ansible accepts them.
var (
	intForm   = regexp.MustCompile(`^[-+]?(0b[01_]+|0x[[:xdigit:]_]+|0[0-7_]*|[1-9][\d_]*(:[0-5]?\d)*)$`)
	floatForm = regexp.MustCompile(`^(([-+]?\d[\d_]*\.|\.\d)[\d_]*([eE][-+]\d+)?|[-+]?\d[\d_]*(:[0-5]?\d)+\.[\d_]*|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`)
	dateForm  = regexp.MustCompile(`^\d{4}-\d\d-\d\d$`)
	timeForm  = regexp.MustCompile(`^(\d{4}-\d\d?-\d\d?)(?:[Tt]|[ \t]+)(\d\d?:\d\d:\d\d)(\.\d*)?(?:[ \t]*(?:Z|([-+])(\d\d?)(?::(\d\d))?))?$`)
)

// PlainIsString reports whether text, written without quotes, reads as a string.
func PlainIsString(text string) bool { return plainTag(text) == "!!str" }

func plainTag(text string) string {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return "!!null"
	case "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON",
		"no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF":
		return "!!bool"
	}
	switch {
	case strings.IndexByte("+-.0123456789", text[0]) < 0:
	case intForm.MatchString(text):
		return "!!int"
	case floatForm.MatchString(text):
		return "!!float"
	case dateForm.MatchString(text), timeForm.MatchString(text):
		return "!!timestamp"
	}
	return "!!str"
}

func construct(tag, text string) (v any, ok bool) {
	switch tag {
	case "!!str", "!!python/str", "!!python/unicode":
		return text, true
	case "!!null":
		return nil, true
	case "!!bool":
		text = strings.ToLower(text)
		return text == "yes" || text == "true" || text == "on", plainTag(text) == tag
	case "!!int":
		return parseInt(strings.ReplaceAll(text, "_", ""))
	case "!!float":
		return parseFloat(strings.ToLower(strings.ReplaceAll(text, "_", "")))
	case "!!timestamp":
		return parseTime(text)
	case "!!binary":
		data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
		return data, err == nil
	}
	return nil, false
}

func cutSign(text string) (digits string, negative bool) {
	return strings.CutPrefix(strings.TrimPrefix(text, "+"), "-")
}

func parseInt(text string) (any, bool) {
	if len(text) > maxNumberLength {
		return nil, false
	}
	digits, negative := cutSign(text)
	base := 0
	if strings.Contains(digits, ":") {
		base = 10
	}
	total := new(big.Int)
	for part := range strings.SplitSeq(digits, ":") {
		n, ok := new(big.Int).SetString(part, base)
		if !ok {
			return nil, false
		}
		total.Mul(total, big.NewInt(60)).Add(total, n)
	}
	if negative {
		total.Neg(total)
	}
	return value.Integer(total), true
}

func parseFloat(text string) (any, bool) {
	digits, negative := cutSign(text)
	if digits == ".inf" || digits == ".nan" {
		digits = digits[1:]
	}
	total := 0.0
	for part := range strings.SplitSeq(digits, ":") {
		f, err := strconv.ParseFloat(part, 64)
		if err != nil && !errors.Is(err, strconv.ErrRange) {
			return nil, false
		}
		total = total*60 + f
	}
	if negative {
		total = math.Copysign(total, -1)
	}
	return total, true
}

func parseTime(text string) (any, bool) {
	m := timeForm.FindStringSubmatch(text)
	if m == nil {
		day, err := time.Parse("2006-1-2", text)
		return value.Date{Time: day}, err == nil
	}
	zone := time.UTC // That stands for a time with no zone.
	if strings.HasSuffix(text, "Z") {
		zone = time.FixedZone("", 0)
	} else if m[4] != "" {
		offset, _ := time.ParseDuration(m[4] + m[5] + "h" + cmp.Or(m[6], "0") + "m")
		zone = time.FixedZone("", int(offset.Seconds()))
	}
	t, err := time.ParseInLocation("2006-1-2 15:04:05", m[1]+" "+m[2]+strings.TrimSuffix(m[3], "."), zone)
	return t.Truncate(time.Microsecond), err == nil
}
