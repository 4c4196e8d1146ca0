package jinja

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var timeDirective = regexp.MustCompile(`%([-_0^:]?)(.)`)

// compoundDirective returns what a directive abbreviates, in the C locale.
func compoundDirective(verb byte) string {
	if i := strings.IndexByte("cDxFTXRr", verb); i >= 0 {
		return [...]string{"%a %b %e %H:%M:%S %Y", "%m/%d/%y", "%m/%d/%y", "%Y-%m-%d", "%H:%M:%S", "%H:%M:%S", "%H:%M", "%I:%M:%S %p"}[i]
	}
	return ""
}

func strftime(t time.Time, format string) string {
	return timeDirective.ReplaceAllStringFunc(format, func(directive string) string {
		flag, verb := directive[1:len(directive)-1], directive[len(directive)-1]
		if n, width, ok := timeNumber(t, verb); ok {
			spaced := flag == "_" || flag != "0" && strings.IndexByte("ekl", verb) >= 0
			return pad(strconv.FormatInt(n, 10), choose(flag == "-", 0, width), choose(spaced, " ", "0"), '>')
		}
		if s, ok := timeWord(t, flag, verb); ok {
			return choose(flag == "^", strings.ToUpper(s), s)
		}
		return directive
	})
}

func timeNumber(t time.Time, verb byte) (n int64, width int, ok bool) {
	if verb == 's' {
		return instant(t).Unix(), 0, true
	}
	isoYear, isoWeek := t.ISOWeek()
	hour12, yearDay := (t.Hour()+11)%12+1, t.YearDay()
	fields := [...]struct {
		verbs    string
		n, width int
	}{
		{"Y", t.Year(), 4}, {"y", t.Year() % 100, 2}, {"C", t.Year() / 100, 2}, {"m", int(t.Month()), 2},
		{"de", t.Day(), 2}, {"Hk", t.Hour(), 2}, {"Il", hour12, 2}, {"M", t.Minute(), 2}, {"S", t.Second(), 2},
		{"f", microsecond(t), 6}, {"j", yearDay, 3}, {"u", isoWeekday(t), 1}, {"w", int(t.Weekday()), 1},
		{"G", isoYear, 4}, {"g", isoYear % 100, 2}, {"V", isoWeek, 2},
		{"U", (yearDay + 6 - int(t.Weekday())) / 7, 2}, {"W", (yearDay + 7 - isoWeekday(t)) / 7, 2},
	}
	for _, f := range fields {
		if strings.IndexByte(f.verbs, verb) >= 0 {
			return int64(f.n), f.width, true
		}
	}
	return 0, 0, false
}

func timeWord(t time.Time, flag string, verb byte) (string, bool) {
	if i := strings.IndexByte("aAbhBpP", verb); i >= 0 {
		return t.Format([...]string{"Mon", "Monday", "Jan", "Jan", "January", "PM", "pm"}[i]), true
	}
	if i := strings.IndexByte("nt%", verb); i >= 0 {
		return "\n\t%"[i : i+1], true
	}
	if verb == 'z' || verb == 'Z' {
		return choose(isNaive(t), "", t.Format(choose(verb == 'Z', "MST", choose(flag == ":", "-07:00", "-0700")))), true
	}
	if format := compoundDirective(verb); format != "" {
		return strftime(t, format), true
	}
	return "", false
}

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
		failf("time data %s does not match format %s", repr(s), repr(format))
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
		month = int(must(time.Parse(choose(len(name) == 3, "Jan", "January"), name)).Month())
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
	return time.FixedZone(choose(offset == 0, "UTC", ""), offset)
}
