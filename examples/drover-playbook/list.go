package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover"
	"github.com/drover/drover/inventory"
)

func (c *command) listing() bool { return c.syntaxCheck || c.listHosts || c.listTasks || c.listTags }

func (c *command) list(ctx context.Context, inv inventory.Inventory) error {
	for _, name := range c.playbooks {
		plays, err := c.loader.Load(ctx, name)
		if err != nil {
			return err
		}
		var listings []drover.Listing
		if c.listHosts || c.listTasks || c.listTags {
			if listings, err = c.runner.List(ctx, inv, plays...); err != nil {
				return setUpError{err}
			}
		}
		c.printf("\nplaybook: %s\n", name)
		for i, l := range listings {
			c.printf("\n  play #%d (%s): %s\tTAGS: [%s]\n", i+1, l.Pattern, l.Name, strings.Join(l.Tags, ","))
			c.listPlay(l)
		}
	}
	return nil
}

func (c *command) listPlay(l drover.Listing) {
	if c.listHosts {
		c.printf("    pattern: ['%s']\n    hosts (%d):\n", l.Pattern, len(l.Hosts))
		for _, host := range l.Hosts {
			c.printf("      %s\n", host)
		}
	}
	if c.listTasks {
		c.printf("    tasks:\n")
	}
	var tags []string
	for _, task := range l.Tasks {
		if tags = append(tags, task.Tags...); c.listTasks {
			c.printf("      %s\tTAGS: [%s]\n", task.Name, strings.Join(task.Tags, ", "))
		}
	}
	if slices.Sort(tags); c.listTags {
		c.printf("      TASK TAGS: [%s]\n", strings.Join(slices.Compact(tags), ", "))
	}
}

func (c *command) printf(format string, args ...any) {
	fmt.Fprint(c.stdout, printable(fmt.Sprintf(format, args...)))
}
