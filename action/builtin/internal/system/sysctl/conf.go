package sysctl

import "strings"

// A conf is a file in the format of sysctl.conf.
type conf struct {
	// lines have no white space around them.
	lines []string
	// values holds the last value of each name, which is the one that counts.
	values map[string]string
}

func parse(text string) conf {
	c := conf{values: map[string]string{}}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		c.lines = append(c.lines, line)
		if name, value, ok := setting(line); ok {
			c.values[name] = value
		}
	}
	return c
}

func setting(line string) (name, value string, ok bool) {
	name, value, ok = strings.Cut(line, "=")
	return strings.TrimSpace(name), strings.TrimSpace(value), ok && !isComment(line)
}

func isComment(line string) bool { return strings.IndexAny(line, "#;") == 0 }

func (c *conf) set(name, value string) {
	c.lines = append(c.lines, name+"="+value)
	c.values[name] = value
}

// String has each of the values once, as name=value, where its name first stood.
func (c *conf) String() string {
	var text strings.Builder
	written := map[string]bool{}
	for _, line := range c.lines {
		name, _, isSetting := setting(line)
		value, kept := c.values[name]
		switch {
		case !isSetting:
			text.WriteString(line + "\n")
		case kept && !written[name]:
			text.WriteString(name + "=" + value + "\n")
			written[name] = true
		}
	}
	return text.String()
}
