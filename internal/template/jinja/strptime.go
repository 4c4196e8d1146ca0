package jinja

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// timePatterns are the regular expressions that strptime matches directives with.
var timePatterns = map[byte]string{
	'Y': `\d{4}`, 'G': `\d{4}`, 'y': `\d\d`,
	'm': `1[0-2]|0?[1-9]`,
	'b': `jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec`,
	'B': `january|february|march|april|may|june|july|august|september|october|november|december`,
	'U': `5[0-3]|[0-4]?\d`, 'W': `5[0-3]|[0-4]?\d`, 'V': `5[0-3]|[1-4]\d|0?[1-9]`,
	'd': `3[01]|[12]\d|[0 ]?[1-9]`, 'e': `3[01]|[12]\d|[0 ]?[1-9]`,
	'j': `36[0-6]|3[0-5]\d|[12]\d\d|0?[1-9]\d|0{0,2}[1-9]`,
	'a': `mon|tue|wed|thu|fri|sat|sun`,
	'A': `(?:mon|tues|wednes|thurs|fri|satur|sun)day`,
	'w': `[0-6]`, 'u': `[1-7]`,
	'H': `2[0-3]|[01]?\d`, 'I': `1[0-2]|0?[1-9]`, 'p': `[ap]m`,
	'M': `[0-5]?\d`, 'S': `[0-5]?\d`, 'f': `\d{1,6}`,
	'z': `[-+]\d\d:?[0-5]\d|Z`, 'Z': `[a-z]{3,5}`,
	'%': `%`,
}

// compoundDirective returns what a directive abbreviates, in the C locale.
func compoundDirective(verb byte) string {
	if i := strings.IndexByte("cDxFTXRr", verb); i >= 0 {
		return [...]string{"%a %b %e %H:%M:%S %Y", "%m/%d/%y", "%m/%d/%y", "%Y-%m-%d", "%H:%M:%S", "%H:%M:%S", "%H:%M", "%I:%M:%S %p"}[i]
	}
	return ""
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
		case len(piece) != 2 || timePatterns[verb] == "":
			failf("%s is a bad directive in format %s", repr(piece), repr(format))
		}
		verbs = append(verbs, verb)
		return "(" + timePatterns[verb] + ")"
	})
	return pattern, verbs
}

// strptime does not use timefmt.Parse, which refuses text that Python takes, such as
// the two spaces of OpenSSL's "Jan  2".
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
		named := must(time.Parse("Jan", name[:3]))
		month = int(named.Month())
	}
	if p['I'] != "" {
		hour = p.number('I', 0)%12 + choose(strings.EqualFold(p['p'], "pm"), 12, 0)
	}
	p['f'] = pad(p['f'], 6, "0", '<')
	fields := [...]int{year, month, p.number('d', p.number('e', 1)), hour, p.number('M', 0), p.number('S', 0), p.number('f', 0)}
	if date, ok := p.countedDate(year); ok {
		fields[0] = date.Year()
		fields[1] = int(date.Month())
		fields[2] = date.Day()
	}
	if fields[0] < 1 {
		failf("year %d is out of range", fields[0])
	}
	return fromFields(fields, p.zone())
}

// countedDate returns the date that is given as a day of the year, or of one of
// its weeks. It takes the place of a month and a day of the month.
func (p timeParts) countedDate(year int) (date time.Time, ok bool) {
	weekday, hasWeekday := p.weekday()
	switch {
	case p['G'] != "" || p['V'] != "":
		if p['G'] == "" || p['V'] == "" || !hasWeekday || p['j'] != "" {
			failf("an ISO date needs %%G, %%V and a weekday, and cannot have %%j")
		}
		return isoDate(p.number('G', 0), p.number('V', 0), weekday), true
	case p['j'] != "":
		return januaryDay(year, p.number('j', 0)), true
	case p['U'] != "" && hasWeekday:
		return weekDate(year, p.number('U', 0), weekday, time.Sunday), true
	case p['W'] != "" && hasWeekday:
		return weekDate(year, p.number('W', 0), weekday, time.Monday), true
	}
	return date, false
}

func (p timeParts) weekday() (day time.Weekday, ok bool) {
	if name := cmp.Or(p['a'], p['A']); name != "" {
		return time.Weekday(strings.Index("sunmontuewedthufrisat", strings.ToLower(name[:3])) / 3), true
	}
	number := p.number('w', p.number('u', -1))
	return time.Weekday(number % 7), number >= 0
}

// januaryDay counts on into later months.
func januaryDay(year, day int) time.Time {
	return time.Date(year, time.January, day, 0, 0, 0, 0, time.UTC)
}

// sameWeek returns the weekday in t's week, where weeks begin with first.
func sameWeek(t time.Time, weekday, first time.Weekday) time.Time {
	place := func(day time.Weekday) int { return int(day-first+7) % 7 }
	return t.AddDate(0, 0, place(weekday)-place(t.Weekday()))
}

// weekDate counts the year's first whole week as 1, and that of New Year's Day as 0.
func weekDate(year, week int, weekday, first time.Weekday) time.Time {
	return sameWeek(januaryDay(year, max(7*week, 1)), weekday, first)
}

// isoDate counts the week of January 4 as 1.
func isoDate(year, week int, weekday time.Weekday) time.Time {
	date := sameWeek(januaryDay(year, 4+7*(week-1)), weekday, time.Monday)
	if _, actual := date.ISOWeek(); actual != week {
		failf("the year %d has no week %d", year, week)
	}
	return date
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
