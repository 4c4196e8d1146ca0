package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/drover/drover/playbook"
)

var needHeadings = []struct {
	support playbook.Support
	text    string
}{
	{playbook.Native, "native"},
	{playbook.Program, "run as programs on the target"},
	{playbook.Python, "need Python on the target"},
	{playbook.Controller, "need Python on the controller"},
	{playbook.Unknown, "known only during the run"},
	{playbook.Missing, "missing"},
}

// printNeeds lists what the playbooks use, and fails if any of it is missing.
func (c *command) printNeeds(ctx context.Context) error {
	needs, err := c.loader.Needs(ctx, c.playbooks...)
	if err != nil {
		return err
	}
	having := func(support playbook.Support) []playbook.Need {
		return slices.DeleteFunc(slices.Clone(needs), func(n playbook.Need) bool { return n.Support != support })
	}
	if c.output == "json" {
		if err := json.NewEncoder(c.stdout).Encode(append([]playbook.Need{}, needs...)); err != nil {
			return setUpError{err}
		}
	} else {
		for _, heading := range needHeadings {
			c.printGroup(heading.text, having(heading.support))
		}
	}
	if missing := having(playbook.Missing); len(missing) > 0 {
		return setUpError{fmt.Errorf("%d of the things that the playbooks use cannot run", len(missing))}
	}
	return nil
}

func (c *command) printGroup(heading string, needs []playbook.Need) {
	if len(needs) > 0 {
		c.printf("%s:\n", heading)
	}
	width := len("action")
	for _, need := range needs {
		width = max(width, len(need.Kind))
	}
	line := func(kind, text string) { c.printf("  %-*s  %s\n", width, kind, text) }
	for _, need := range needs {
		line(need.Kind, need.Name)
		if need.Reason != "" {
			line("", need.Reason)
		}
		if need.Support == playbook.Missing || need.Support == playbook.Unknown || c.runner.Verbosity > 0 {
			for _, place := range need.Uses {
				line("", "at "+place)
			}
		}
	}
}
