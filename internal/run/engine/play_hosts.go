package engine

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/safety/credential"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

var orders = map[executor.Order]func([]string){
	"":                        func([]string) {},
	executor.InventoryOrder:   func([]string) {},
	executor.ReverseInventory: slices.Reverse[[]string],
	executor.Sorted:           slices.Sort[[]string],
	executor.ReverseSorted: func(names []string) {
		slices.Sort(names)
		slices.Reverse(names)
	},
	executor.Shuffle: func(names []string) {
		rand.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	},
}

func (p *play) matchNames(pattern string) ([]string, error) {
	names, _, err := p.run.inventory.match(pattern)
	return names, err
}

// selectHosts returns the play's hosts within the run's limit, in the inventory's order.
func (p *play) selectHosts() ([]string, error) {
	names, unmatched, err := p.run.inventory.match(p.Hosts)
	if err != nil {
		return nil, err
	}
	if err := p.reportUnmatched(unmatched); err != nil {
		return nil, err
	}
	p.run.inventory.keepController(names)
	return p.run.narrow(names)
}

// reportUnmatched deals with the terms of the play's pattern that name no host or group.
func (p *play) reportUnmatched(terms []string) error {
	switch p.source.PatternMismatch {
	case "ignore":
	case "error":
		if p.run.Limit != "" {
			_, ofLimit, err := p.run.inventory.match(p.run.Limit)
			if err != nil {
				return err
			}
			terms = append(terms, ofLimit...)
		}
		if len(terms) > 0 {
			return fmt.Errorf("Could not match supplied host pattern: %s", terms[0])
		}
	default:
		for _, term := range terms {
			p.run.warn(result.Origin{}, "Could not match supplied host pattern, ignoring: "+term)
		}
	}
	return nil
}

// ordered returns a copy of names in the play's order.
func (p *play) ordered(names []string) []string {
	names = slices.Clone(names)
	orders[p.Order](names)
	return names
}

// addMembers makes the play's members, and reads their variables so that a broken file stops the play first.
func (p *play) addMembers(names []string) error {
	p.everyone = value.NewNames(names)
	p.listed = make([]*member, len(names))
	for _, name := range p.ordered(names) {
		h := p.run.inventory.host(name)
		static := p.run.inventory.static(h, p.source.VarsDir)
		if static.err != nil {
			return static.err
		}
		credential.AddWritten(&p.run.secrets, static.layers)
		m := &member{host: h, removed: h.state != active}
		p.members = append(p.members, m)
		p.listed[p.everyone.Index(name)] = m
	}
	p.setMatched(p.everyone)
	return nil
}

// narrow returns those of names that are within the run's Limit and Only.
func (r *run) narrow(names []string) ([]string, error) {
	keep := func(list []string) {
		allowed := value.NewNames(list)
		names = slices.DeleteFunc(names, func(name string) bool { return allowed.Index(name) < 0 })
	}
	if r.Only != nil {
		keep(r.Only)
	}
	if r.Limit != "" {
		limit, _, err := r.inventory.match(r.Limit)
		if err != nil {
			return nil, err
		}
		keep(limit)
	}
	return names, nil
}
