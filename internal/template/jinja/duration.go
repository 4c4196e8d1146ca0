package jinja

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/drover/drover/internal/value"
)

// duration is Python's timedelta, in microseconds.
type duration int64

const (
	second duration = 1e6
	day             = 86400 * second
)

func (duration) typeName() string { return "timedelta" }

func (d duration) split() (days int, rest duration) {
	rest = (d%day + day) % day
	return int((d - rest) / day), rest
}

func (d duration) attr(name string) (any, bool) {
	switch days, rest := d.split(); name {
	case "days":
		return days, true
	case "seconds":
		return int(rest / second), true
	case "microseconds":
		return int(rest % second), true
	}
	return nil, false
}

func (d duration) String() string {
	days, rest := d.split()
	s := fmt.Sprintf("%d:%02d:%02d", rest/second/3600, rest/second/60%60, rest/second%60)
	if rest%second != 0 {
		s += fmt.Sprintf(".%06d", rest%second)
	}
	if days != 0 {
		s = fmt.Sprintf("%d %s, %s", days, choose(days*days == 1, "day", "days"), s)
	}
	return s
}

func (d duration) repr() string {
	var parts []string
	for _, name := range []string{"days", "seconds", "microseconds"} {
		if n, _ := d.attr(name); n != 0 {
			parts = append(parts, name+"="+str(n))
		}
	}
	return "datetime.timedelta(" + cmp.Or(strings.Join(parts, ", "), "0") + ")"
}

func durationMethods() table {
	return table{"total_seconds": onValue(func(v any) float64 { return float64(v.(duration)) / 1e6 })}
}

func timeOp(op string, a, b any) (any, bool) {
	x, aSpan := a.(duration)
	y, bSpan := b.(duration)
	aTime := is[time.Time](a) || is[value.Date](a)
	switch sign := choose[duration](op == "-", -1, 1); {
	case aTime && op == "-" && typeName(a) == typeName(b):
		checkComparable(asTime(a), asTime(b))
		return duration(asTime(a).UnixMicro() - asTime(b).UnixMicro()), true
	case aTime && bSpan && (op == "+" || op == "-"):
		return likeTime(a, time.UnixMicro(asTime(a).UnixMicro()+int64(sign*y)).In(asTime(a).Location())), true
	case aSpan && bSpan && (op == "+" || op == "-"):
		return x + sign*y, true
	case aSpan && bSpan && op == "/":
		return floatOp(op, float64(x), float64(y)), true
	case aSpan && isNumber(b) && (op == "*" || op == "/"):
		return duration(math.RoundToEven(floatOp(op, float64(x), asFloat(b)))), true
	case aSpan != bSpan && (aSpan && op == "+" && !isNumber(b) || bSpan && op == "*" && isNumber(a)):
		return timeOp(op, b, a)
	}
	return nil, false
}
