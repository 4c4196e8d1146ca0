package jinja

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// timePattern returns the regular expression that strptime matches a directive with.
func timePattern(verb byte) string {
	return map[byte]string{
		'Y': `\d{4}`, 'y': `\d\d`, 'm': `1[0-2]|0?[1-9]`, 'd': `3[01]|[12]\d|[0 ]?[1-9]`, 'e': `3[01]|[12]\d|[0 ]?[1-9]`,
		'H': `2[0-3]|[01]?\d`, 'I': `1[0-2]|0?[1-9]`, 'M': `[0-5]?\d`, 'S': `[0-5]?\d`, 'f': `\d{1,6}`, 'j': `\d{1,3}`,
		'b': `[a-z]{3}`, 'B': `[a-z]{3,9}`, 'a': `mon|tue|wed|thu|fri|sat|sun`, 'A': `[a-z]{3,6}day`, 'p': `[ap]m`,
		'z': `[-+]\d\d:?\d\d|Z`, 'Z': `[a-z]{3,5}`, 'w': `[0-6]`, 'u': `[1-7]`, '%': `%`,
	}[verb]
}

var timeFormatPiece = regexp.MustCompile(`(?s)%.?|\s+|[^%\s]+`)

// compileTimeFormat returns a pattern with a group for each of verbs.
func compileTimeFormat(format string) (pattern string, verbs []byte) {
	pattern = timeFormatPiece.ReplaceAllStringFunc(format, func(piece string) string {
		verb := piece[len(piece)-1]
		switch {
		case strings.TrimSpace(piece) == "":
			return `\s+`
		case piece[0] != '%':
			return regexp.QuoteMeta(piece)
		case compoundDirective(verb) != "":
			inner, innerVerbs := compileTimeFormat(compoundDirective(verb))
			verbs = append(verbs, innerVerbs...)
			return inner
		case len(piece) != 2 || timePattern(verb) == "":
			failf("%s is a bad directive in format %s", repr(piece), repr(format))
		}
		verbs = append(verbs, verb)
		return "(" + timePattern(verb) + ")"
	})
	return pattern, verbs
}

func strptime(s, format string) time.Time {
	pattern, verbs := compileTimeFormat(format)
	m := must(regexp.Compile("(?i)^" + pattern + "$")).FindStringSubmatch(s)
	if m == nil {
		failf("time data does not match format %s", repr(format))
	}
	found := timeParts{}
	for i, verb := range verbs {
		found[verb] = strings.TrimSpace(m[i+1])
	}
	return found.time()
}

// timeParts holds the text that each directive matched.
type timeParts map[byte]string

func (p timeParts) number(verb byte, fallback int) int {
	n, err := strconv.Atoi(p[verb])
	return choose(err == nil, n, fallback)
}

func (p timeParts) time() time.Time {
	year, month, hour := p.number('Y', 1900), p.number('m', 1), p.number('H', 0)
	if short := p.number('y', -1); short >= 0 {
		year = short + choose(short < 69, 2000, 1900)
	}
	if name := cmp.Or(p['b'], p['B']); name != "" {
		named, err := time.Parse(choose(len(name) == 3, "Jan", "January"), name)
		if err != nil {
			failf("time data has no month's name where the format has one")
		}
		month = int(named.Month())
	}
	if p['I'] != "" {
		hour = p.number('I', 0)%12 + choose(strings.EqualFold(p['p'], "pm"), 12, 0)
	}
	p['f'] = pad(p['f'], 6, "0", '<')
	fields := [...]int{year, month, p.number('d', p.number('e', 1)), hour, p.number('M', 0), p.number('S', 0), p.number('f', 0)}
	return fromFields(fields, p.zone()).AddDate(0, 0, p.number('j', 1)-1)
}

func (p timeParts) zone() *time.Location {
	if p['z'] == "" {
		return time.UTC
	}
	_, offset := must(time.Parse("Z0700", strings.ToUpper(strings.ReplaceAll(p['z'], ":", "")))).Zone()
	return time.FixedZone("", offset)
}

var isoTime = regexp.MustCompile(`^(\d{4})-?(\d\d)-?(\d\d)(?:.(\d\d)(?::?(\d\d)(?::?(\d\d)(?:[.,](\d{1,6})\d*)?)?)?(Z|[-+]\d\d:?\d\d)?)?$`)

func fromISOFormat(s string) time.Time {
	m := isoTime.FindStringSubmatch(s)
	if m == nil {
		failf("invalid isoformat string")
	}
	found := timeParts{}
	for i, verb := range []byte("YmdHMSfz") {
		found[verb] = m[i+1]
	}
	return found.time()
}
