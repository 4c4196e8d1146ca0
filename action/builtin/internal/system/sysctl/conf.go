package sysctl

import (
	"slices"
	"strings"
)

// A conf is a file in the format of sysctl.conf.
type conf struct {
	// lines have no white space around them.
	lines []string
	// values holds the last value of each name, which is the one that counts.
	values map[string]string
	// places holds the index of the line at which each name got that value. Lines take
	// effect in order, and one parameter can reset another, so a value must not move up.
	places map[string]int
}

func parse(text string) conf {
	c := conf{values: map[string]string{}, places: map[string]int{}}
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)) {
		line = strings.TrimSpace(line)
		name, value, isSetting := setting(line)
		if old, listed := c.values[name]; isSetting && (!listed || old != value) {
			c.values[name] = value
			c.places[name] = len(c.lines)
		}
		c.lines = append(c.lines, line)
	}
	return c
}

func setting(line string) (name, value string, ok bool) {
	name, value, ok = strings.Cut(line, "=")
	return strings.TrimSpace(name), strings.TrimSpace(value), ok && !isComment(line)
}

func isComment(line string) bool { return strings.IndexAny(line, "#;") == 0 }

// set gives name the value where it first stands, or else at the end.
func (c *conf) set(name, value string) {
	c.lines = append(c.lines, name+"="+value)
	c.values[name] = value
	c.places[name] = slices.IndexFunc(c.lines, func(line string) bool {
		other, _, isSetting := setting(line)
		return isSetting && other == name
	})
}

// String has each of the values once, as name=value.
func (c *conf) String() string {
	var text strings.Builder
	for i, line := range c.lines {
		name, _, isSetting := setting(line)
		value, kept := c.values[name]
		switch {
		case !isSetting:
			text.WriteString(line + "\n")
		case kept && c.places[name] == i:
			text.WriteString(name + "=" + value + "\n")
		}
	}
	return text.String()
}
