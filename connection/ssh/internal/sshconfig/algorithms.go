package sshconfig

import (
	"slices"
	"strings"
)

// Algorithms applies keyword's list, which may add to defaults with "+", take from
// them with "-" or lead them with "^". It keeps what is among defaults and more.
func (c *Config) Algorithms(keyword string, defaults, more []string) ([]string, error) {
	list := c.Get(keyword)
	if list == "" {
		return defaults, nil
	}
	var named []string
	for pattern := range strings.SplitSeq(strings.TrimLeft(list, "+-^"), ",") {
		for _, algorithm := range slices.Concat(defaults, more) {
			if Wildcard(pattern, algorithm) && !slices.Contains(named, algorithm) {
				named = append(named, algorithm)
			}
		}
	}
	switch list[0] {
	case '+':
		named = slices.Concat(defaults, without(named, defaults))
	case '^':
		named = slices.Concat(named, without(defaults, named))
	case '-':
		named = without(defaults, named)
	}
	if len(named) == 0 {
		return nil, Unsupportedf("ssh option %s=%s leaves no algorithm that is supported", c.values[keyword].keyword, list)
	}
	return named, nil
}

func without(list, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(item string) bool { return slices.Contains(unwanted, item) })
}
