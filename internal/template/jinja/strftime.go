package jinja

import (
	"regexp"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"

	"github.com/drover/drover/internal/value/pytext"
)

var timeDirective = regexp.MustCompile(`%([-_0^#]*)(\d*)([EO:]?)(.)`)

// timeVerbs end the directives that Python has on Linux. timefmt knows a few more.
const timeVerbs = "aAbBcCdDefFgGhHIjklmMnpPrRsStTuUVwWxXyYzZ%"

func timeFilters() table {
	return table{
		"to_datetime": def("format?", func(c *call) any { return strptime(asString(c.self), c.string("format", "%Y-%m-%d %H:%M:%S")) }),
		"strftime":    def("second? utc?", formatEpoch),
	}
}

func formatEpoch(c *call) any {
	t := Now(c.Ctx)
	if seconds := c.arg("second"); seconds != nil {
		t = fromEpoch(numericSubject(seconds))
	} else {
		c.noteImpure()
	}
	if c.flag("utc", false) {
		t = t.In(time.FixedZone("GMT", 0))
	}
	// This filter is C's strftime, which lacks two of Python's directives.
	return strftime(t, strings.NewReplacer("%%", "%%", "%f", "%%f", "%:z", "%%:z").Replace(asString(c.self)))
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

// timeField expands one match of timeDirective. Package timefmt has the flags and
// widths of GNU's C library; what is particular to Python is done here.
func timeField(t time.Time, m []string) string {
	directive, flags, width, modifier, verb := m[0], m[1], m[2], m[3], m[4]
	fill := choose(strings.Contains(flags, "0"), "0", " ")
	switch {
	case !strings.Contains(timeVerbs, verb):
		return pad(directive, size(width), fill, '>')
	case verb == "s":
		t = instant(t)
	case (verb == "z" || verb == "Z") && pytext.IsNaive(t):
		return ""
	case verb == "Z":
		_, offset := t.Zone()
		t = t.In(time.FixedZone(zoneName(t), offset))
	}
	if modifier != ":" { // E and O change nothing in the C locale.
		modifier = ""
	}
	// timefmt gives no width to an abbreviation such as %T.
	field := timefmt.Format(t, "%"+flags+width+modifier+verb)
	return pad(field, size(width), fill, '>')
}

// zoneName is a zone's own name, or else one made of its offset.
func zoneName(t time.Time) string {
	name, offset := t.Zone()
	return choose(name != "", name, "UTC"+choose(offset == 0, "", t.Format("-07:00")))
}
