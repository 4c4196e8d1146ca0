package jinja

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/internal/value/pytext"
)

var timeDirective = regexp.MustCompile(`%([-_0^#]*)(\d*)([EO:]?)(.)`)

func timeFilters() table {
	return table{
		"to_datetime": def("format?", func(c *call) any { return strptime(asString(c.self), c.string("format", "%Y-%m-%d %H:%M:%S")) }),
		"strftime":    def("second? utc?", formatEpoch),
	}
}

func formatEpoch(c *call) any {
	t := time.Now()
	if seconds := c.arg("second"); seconds != nil {
		t = fromEpoch(numericSubject(seconds))
	}
	if c.flag("utc", false) {
		t = t.In(time.FixedZone("GMT", 0))
	}
	// This filter is C's strftime, which lacks two of Python's directives.
	return strftime(t, strings.NewReplacer("%%", "%%", "%f", "%%f", "%:z", "%%:z").Replace(asString(c.self)))
}

// compoundDirective returns what a directive abbreviates, in the C locale.
func compoundDirective(verb byte) string {
	if i := strings.IndexByte("cDxFTXRr", verb); i >= 0 {
		return [...]string{"%a %b %e %H:%M:%S %Y", "%m/%d/%y", "%m/%d/%y", "%Y-%m-%d", "%H:%M:%S", "%H:%M:%S", "%H:%M", "%I:%M:%S %p"}[i]
	}
	return ""
}

func strftime(t time.Time, format string) string {
	total := 0
	return timeDirective.ReplaceAllStringFunc(format, func(directive string) string {
		s := timeField(t, timeDirective.FindStringSubmatch(directive))
		total += len(s)
		checkText(total)
		return s
	})
}

// timeField expands one match of timeDirective, with the flags and widths of GNU's C library.
func timeField(t time.Time, m []string) string {
	has := func(flag string) bool { return strings.Contains(m[1], flag) }
	width, verb := size(m[2]), m[4][0]
	if n, digits, ok := timeNumber(t, verb); ok {
		spaced := has("_") || has("-") || !has("0") && strings.IndexByte("ekls", verb) >= 0
		return pad(strconv.FormatInt(n, 10), max(width, choose(has("-"), 0, digits)), choose(spaced, " ", "0"), '>')
	}
	s, ok := timeWord(t, m[3] == ":", verb)
	switch {
	case !ok:
		s = m[0]
	case has("#") && (verb == 'p' || verb == 'Z'):
		s = lower(s)
	case has("#"), has("^"):
		s = upper(s)
	}
	return pad(s, width, choose(has("0"), "0", " "), '>')
}

// zoneName is a zone's own name, or else one made of its offset.
func zoneName(t time.Time) string {
	name, offset := t.Zone()
	return choose(name != "", name, "UTC"+choose(offset == 0, "", t.Format("-07:00")))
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

func timeWord(t time.Time, colon bool, verb byte) (string, bool) {
	if i := strings.IndexByte("aAbhBpP", verb); i >= 0 {
		return t.Format([...]string{"Mon", "Monday", "Jan", "Jan", "January", "PM", "pm"}[i]), true
	}
	if i := strings.IndexByte("nt%", verb); i >= 0 {
		return "\n\t%"[i : i+1], true
	}
	if verb == 'z' || verb == 'Z' {
		return choose(pytext.IsNaive(t), "", choose(verb == 'Z', zoneName(t), t.Format(choose(colon, "-07:00", "-0700")))), true
	}
	if format := compoundDirective(verb); format != "" {
		return strftime(t, format), true
	}
	return "", false
}
