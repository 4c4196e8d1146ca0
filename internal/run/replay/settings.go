package replay

import (
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/safety/credential"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/journal"
)

// settings is what all runs of a journal must share.
type settings struct {
	Check bool `json:"check,omitempty"`
	// ExtraVars has a digest for each name.
	ExtraVars map[string]string `json:"extra_vars,omitempty"`
	// Tags and SkipTags are sorted.
	Tags     []string `json:"tags,omitempty"`
	SkipTags []string `json:"skip_tags,omitempty"`
	StartAt  string   `json:"start_at,omitempty"`
}

func (j *Journal) settingsOf(o Options) *settings {
	sorted := func(tags []string) []string { return slices.Compact(slices.Sorted(slices.Values(tags))) }
	s := &settings{Check: o.Check, ExtraVars: map[string]string{}, Tags: sorted(o.Tags), SkipTags: sorted(o.SkipTags), StartAt: o.StartAt}
	for name, v := range value.Map(o.ExtraVars) {
		// A wrong password is a failure to mend.
		if !credential.IsPassword(name) {
			s.ExtraVars[name] = j.digest(v)
		}
	}
	return s
}

// compare returns an error that says how s differs from the settings of earlier runs, which may be nil.
func (s *settings) compare(earlier *settings) error {
	if earlier == nil {
		return nil
	}
	var differences []string
	switch {
	case earlier.Check && !s.Check:
		differences = append(differences, "that is of a run in check mode, and this is not")
	case s.Check && !earlier.Check:
		differences = append(differences, "this run is in check mode, and that was not")
	}
	for _, name := range differing(s.ExtraVars, earlier.ExtraVars) {
		how := "has another value"
		if earlier.ExtraVars[name] == "" {
			how = "is new"
		} else if s.ExtraVars[name] == "" {
			how = "is missing"
		}
		differences = append(differences, fmt.Sprintf("the extra variable %q %s", name, how))
	}
	differences = append(differences, s.compareSelection(earlier)...)
	if differences == nil {
		return nil
	}
	return fmt.Errorf("%w: %s", journal.ErrDiffers, strings.Join(differences, "; "))
}

// compareSelection keeps a run from taking up tasks that were left out on purpose. It may leave out more by SkipTags.
func (s *settings) compareSelection(earlier *settings) (differences []string) {
	if !slices.Equal(s.Tags, earlier.Tags) {
		differences = append(differences, fmt.Sprintf("the tags are %q, and were %q", s.Tags, earlier.Tags))
	}
	for _, tag := range earlier.SkipTags {
		if !slices.Contains(s.SkipTags, tag) {
			differences = append(differences, fmt.Sprintf("the tag %q is no longer skipped", tag))
		}
	}
	if s.StartAt != earlier.StartAt {
		differences = append(differences, fmt.Sprintf("the task to start at is %q, and was %q", s.StartAt, earlier.StartAt))
	}
	return differences
}
