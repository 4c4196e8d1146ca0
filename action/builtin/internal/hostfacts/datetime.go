package hostfacts

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

func (h *host) dateTime() {
	words := strings.Fields(h.Text("date"))
	zone, err := time.Parse("-0700", at(words, 1))
	if err != nil {
		h.warnings = append(h.warnings, fmt.Sprintf("date_time is not set: date printed %q", h.Text("date")))
		return
	}
	_, offset := zone.Zone()
	now := time.Unix(number(words[0]), number(at(words, 4))).In(time.FixedZone("", offset))
	h.facts["date_time"] = dateTimeFacts(now, at(words, 2), h.summerZone(at(words, 2)))
}

func dateTimeFacts(now time.Time, zone, summerZone string) Facts {
	weekday := int(now.Weekday())
	epoch := strconv.FormatInt(now.Unix(), 10)
	facts := Facts{
		"epoch": epoch, "epoch_int": epoch, "tz": zone, "tz_dst": summerZone, "tz_offset": now.Format("-0700"),
		"weekday_number": strconv.Itoa(weekday),
		// Week 1 starts on the year's first Monday.
		"weeknumber":    fmt.Sprintf("%02d", (now.YearDay()+6-(weekday+6)%7)/7),
		"iso8601":       now.UTC().Format(time.RFC3339),
		"iso8601_micro": now.UTC().Format("2006-01-02T15:04:05.000000Z"),
		"iso8601_basic": strings.Replace(now.Format("20060102T150405.000000"), ".", "", 1),
	}
	for name, layout := range map[string]string{
		"year": "2006", "month": "01", "day": "02", "hour": "15", "minute": "04", "second": "05", "weekday": "Monday",
		"date": time.DateOnly, "time": time.TimeOnly, "iso8601_basic_short": "20060102T150405",
	} {
		facts[name] = now.Format(layout)
	}
	return facts
}

// summerZone names the zone of January or July, whichever is further ahead.
func (h *host) summerZone(current string) string {
	words := strings.Fields(h.Text("seasons"))
	switch {
	case len(words) != 4:
		return current
	case number(words[0]) > number(words[2]):
		return words[1]
	}
	return words[3]
}
