package hostfacts

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/internal/format/ini"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/pytext"
)

// local reads the *.fact files. One that fails becomes its error's text, and a warning.
func (h *host) local() {
	facts := Facts{}
	for _, section := range slices.Sorted(maps.Keys(h.Answers)) {
		file, ok := strings.CutPrefix(section, "fact ")
		if !ok {
			continue
		}
		fact, err := localFact(h.Answers[section])
		if h.Has("failed " + file) {
			fact = fmt.Sprintf("cannot run or read the local fact %s: %s", file, h.Text("failed "+file))
		} else if err != nil {
			fact = fmt.Sprintf("the local fact %s is neither JSON nor INI: %v", file, err)
		}
		if err != nil || h.Has("failed "+file) {
			h.warnings = append(h.warnings, fact.(string))
		}
		facts[strings.TrimSuffix(path.Base(file), ".fact")] = fact
	}
	h.facts["local"] = facts
}

// maxExpansion is how much the references and defaults of one INI file may add to it.
const maxExpansion = 16 << 20

func localFact(text string) (any, error) {
	if fact, err := pytext.FromJSON([]byte(text)); err == nil {
		return fact, nil
	}
	file, err := ini.Dialect{}.Parse(text)
	if err != nil {
		return nil, err
	}
	sections := Facts{}
	room := len(text) + maxExpansion
	for _, name := range slices.Sorted(maps.Keys(file)) {
		if name == ini.Defaults {
			continue
		}
		section := file.Options(name)
		options := value.NewDict()
		for _, option := range section {
			expanded, err := ini.Dialect{}.Expand(section, option, room)
			if err != nil {
				return nil, err
			}
			room -= len(expanded)
			options.Set(option.Key, expanded)
		}
		sections[name] = options
	}
	return sections, nil
}
