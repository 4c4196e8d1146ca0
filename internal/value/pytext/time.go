package pytext

import (
	"fmt"
	"time"
)

// IsNaive reports whether t stands for Python's naive datetime, which has no zone.
// A time in the location time.UTC does; one in any other location has that zone.
func IsNaive(t time.Time) bool { return t.Location() == time.UTC }

// ISOFormat is Python's datetime.isoformat.
func ISOFormat(t time.Time, separator string) string {
	layout := time.TimeOnly
	if microsecond(t) != 0 {
		layout += ".000000"
	}
	if !IsNaive(t) {
		layout += "-07:00"
	}
	return t.Format(time.DateOnly) + separator + t.Format(layout)
}

// ParseISOFormat reads what [ISOFormat] writes with the separator "T".
func ParseISOFormat(text string) (time.Time, error) {
	if naive, err := time.Parse("2006-01-02T15:04:05", text); err == nil {
		return naive, nil
	}
	t, err := time.Parse(time.RFC3339, text)
	// In the location UTC it would count as naive.
	_, offset := t.Zone()
	return t.In(time.FixedZone("", offset)), err
}

func microsecond(t time.Time) int { return t.Nanosecond() / 1000 }

func timeRepr(t time.Time) string {
	s := fmt.Sprintf("datetime.datetime(%d, %d, %d, %d, %d", t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute())
	if microsecond(t) != 0 {
		s += fmt.Sprintf(", %d, %d", t.Second(), microsecond(t))
	} else if t.Second() != 0 {
		s += fmt.Sprintf(", %d", t.Second())
	}
	switch _, offset := t.Zone(); {
	case IsNaive(t):
	case offset == 0:
		s += ", tzinfo=datetime.timezone.utc"
	default:
		s += fmt.Sprintf(", tzinfo=datetime.timezone(datetime.timedelta(seconds=%d))", offset)
	}
	return s + ")"
}
