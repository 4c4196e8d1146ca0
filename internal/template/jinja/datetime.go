package jinja

import (
	"math"
	"strings"
	"time"

	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/pytext"
)

func checkComparable(a, b time.Time) {
	if pytext.IsNaive(a) != pytext.IsNaive(b) {
		failf("a time that has a zone cannot be compared with one that has none")
	}
}

// inZone returns the same reading of the clock in another place.
func inZone(t time.Time, zone *time.Location) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone)
}

// instant takes a naive time to be local.
func instant(t time.Time) time.Time { return choose(pytext.IsNaive(t), inZone(t, time.Local), t) }

func asTime(v any) time.Time {
	if d, ok := v.(value.Date); ok {
		return d.Time
	}
	return v.(time.Time)
}

// likeTime returns t as a date if like is one.
func likeTime(like any, t time.Time) any {
	if t.Year() < 1 || t.Year() > 9999 {
		failf("date value out of range")
	}
	return choose[any](is[value.Date](like), dateOf(t), t)
}

func dateOf(t time.Time) value.Date {
	return value.Date{Time: time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC)}
}

// WallClock returns what the clock in t's zone shows, as a time with no zone.
func WallClock(t time.Time) time.Time { return inZone(t.Truncate(time.Microsecond), time.UTC) }

// clock returns the time with no zone: the local one, or else UTC.
func (c *call) clock(utc bool) time.Time {
	c.noteImpure()
	t := Now(c.Ctx)
	return WallClock(choose(utc, t.UTC(), t))
}

func now(c *call) any {
	t := c.clock(c.flag("utc", false))
	if format := c.string("fmt", ""); format != "" {
		return strftime(t, format)
	}
	return t
}

func microsecond(t time.Time) int { return t.Nanosecond() / 1000 }

var timeFields = [...]string{"year", "month", "day", "hour", "minute", "second", "microsecond"}

func fieldsOf(t time.Time) [len(timeFields)]int {
	return [...]int{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second(), microsecond(t)}
}

// fromFields is time.Date, but refuses a field that is out of range.
func fromFields(f [len(timeFields)]int, zone *time.Location) time.Time {
	t := time.Date(f[0], time.Month(f[1]), f[2], f[3], f[4], f[5], f[6]*1000, zone)
	if fieldsOf(t) != f {
		failf("there is no such date and time: %d-%02d-%02d %02d:%02d:%02d", f[0], f[1], f[2], f[3], f[4], f[5])
	}
	return t
}

func timeAttr(v any, name string) (any, bool) {
	for i, field := range timeFields[:choose(is[value.Date](v), 3, len(timeFields))] {
		if field == name {
			return fieldsOf(asTime(v))[i], true
		}
	}
	if t, ok := v.(time.Time); ok && name == "tzinfo" {
		return choose[any](pytext.IsNaive(t), nil, zoneName(t)), true
	}
	return nil, false
}

func timeMethods() table {
	onTime := func(f func(time.Time) any) *builtin { return onValue(func(v any) any { return f(asTime(v)) }) }
	return table{
		"strftime":   def("format", func(c *call) any { return strftime(asTime(c.self), asString(c.arg("format"))) }),
		"isoformat":  def("sep? timespec?", isoFormatMethod),
		"timestamp":  onTime(func(t time.Time) any { return float64(instant(t).UnixMicro()) / 1e6 }),
		"date":       onTime(func(t time.Time) any { return dateOf(t) }),
		"ctime":      onTime(func(t time.Time) any { return t.Format(time.ANSIC) }),
		"weekday":    onTime(func(t time.Time) any { return isoWeekday(t) - 1 }),
		"isoweekday": onTime(func(t time.Time) any { return isoWeekday(t) }),
		"toordinal":  onTime(func(t time.Time) any { return int(dateOf(t).Unix()/86400) + 719163 }),
		"astimezone": onTime(func(t time.Time) any { return instant(t).Local() }),
		"isocalendar": onTime(func(t time.Time) any {
			year, week := t.ISOWeek()
			return tuple{year, week, isoWeekday(t)}
		}),
		"timetuple": onTime(func(t time.Time) any {
			const unknownDST = -1
			return tuple{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second(), isoWeekday(t) - 1, t.YearDay(), unknownDST}
		}),
		"utcoffset": onTime(func(t time.Time) any {
			_, offset := t.Zone()
			return choose[any](pytext.IsNaive(t), nil, duration(offset)*second)
		}),

		"now":              def("", func(c *call) any { return c.clock(false) }),
		"utcnow":           def("", func(c *call) any { return c.clock(true) }),
		"strptime":         def("string format", func(c *call) any { return strptime(asString(c.arg("string")), asString(c.arg("format"))) }),
		"fromisoformat":    def("string", func(c *call) any { return likeTime(c.self, fromISOFormat(asString(c.arg("string")))) }),
		"fromtimestamp":    def("timestamp", func(c *call) any { return inZone(fromEpoch(c.arg("timestamp")), time.UTC) }),
		"utcfromtimestamp": def("timestamp", func(c *call) any { return fromEpoch(c.arg("timestamp")).UTC() }),
		"replace":          def(strings.Join(timeFields[:], "? ")+"? tzinfo?", replaceFields),
	}
}

// timeTupleNames are the names of the parts of what timetuple gives.
var timeTupleNames = []string{"tm_year", "tm_mon", "tm_mday", "tm_hour", "tm_min", "tm_sec", "tm_wday", "tm_yday", "tm_isdst"}

func isoWeekday(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 }

func fromEpoch(seconds any) time.Time {
	f := asFloat(seconds)
	if !(math.Abs(f) < 1e12) {
		failf("the timestamp %s is out of range", pytext.Float(f))
	}
	return time.UnixMicro(int64(math.Round(f * 1e6)))
}

func isoFormatMethod(c *call) any {
	if is[value.Date](c.self) {
		return str(c.self)
	}
	t, separator, precision := asTime(c.self), c.string("sep", "T"), c.string("timespec", "auto")
	if precision == "auto" {
		return pytext.ISOFormat(t, separator)
	}
	layout, ok := map[string]string{
		"hours": "15", "minutes": "15:04", "seconds": "15:04:05",
		"milliseconds": "15:04:05.000", "microseconds": "15:04:05.000000",
	}[precision]
	if !ok {
		failf("unknown timespec %s", repr(precision))
	}
	return t.Format(time.DateOnly) + separator + t.Format(layout+choose(pytext.IsNaive(t), "", "-07:00"))
}

func replaceFields(c *call) any {
	t := asTime(c.self)
	fields := fieldsOf(t)
	for i, name := range timeFields {
		fields[i] = c.int(name, fields[i])
	}
	if c.arg("tzinfo") != nil {
		failf("tzinfo can only be set to none")
	}
	return likeTime(c.self, fromFields(fields, choose(c.has("tzinfo"), time.UTC, t.Location())))
}
