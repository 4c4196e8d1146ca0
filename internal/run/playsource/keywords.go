package playsource

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/hosts"
	"github.com/drover/drover/internal/value/decode"
)

// The keywords.
const (
	Hosts             authored.Keyword = "hosts"
	GatherFacts       authored.Keyword = "gather_facts"
	ForceHandlers     authored.Keyword = "force_handlers"
	Order             authored.Keyword = "order"
	MaxFailPercentage authored.Keyword = "max_fail_percentage"
	Serial            authored.Keyword = "serial"
	Strategy          authored.Keyword = "strategy"
)

// Fill sets the fields of those keywords that e has. What the program has set since loading stays.
func Fill(e *authored.Evaluator, play *executor.Play, source *Play) {
	// Hosts is never empty, so it is the program's only if it differs from what was loaded.
	if e.Has(Hosts) && play.Hosts == source.Hosts {
		play.Hosts = evalHosts(e)
	}
	var gather bool
	if authored.Get(e, &gather, GatherFacts) && !gather {
		play.Facts = nil
	}
	authored.Fill(e, &play.ForceHandlers, ForceHandlers)
	if play.Order == "" && authored.Get(e, &play.Order, Order) && !KnownOrder(play.Order) && e.Err == nil {
		e.Err = fmt.Errorf("Invalid 'order' specified for inventory hosts: %s", play.Order)
	}
	var limit percentage
	if play.MaxFailPercentage == nil && authored.Get(e, &limit, MaxFailPercentage) {
		play.MaxFailPercentage = new(float64(limit))
	}
	var serial any
	if play.Serial == nil && authored.Get(e, &serial, Serial) {
		play.Serial = shares(e, serial)
	}
	var name string
	if play.Strategy == nil && authored.Get(e, &name, Strategy) && e.Err == nil {
		play.Strategy, e.Err = source.Strategy(name)
	}
}

// KnownOrder reports whether a play may have that Order.
func KnownOrder(order executor.Order) bool {
	return slices.Contains([]executor.Order{
		"", executor.InventoryOrder, executor.ReverseInventory, executor.Sorted, executor.ReverseSorted, executor.Shuffle,
	}, order)
}

// evalHosts makes one pattern of the keyword. In a list, colons still divide terms.
func evalHosts(e *authored.Evaluator) string {
	var written any
	authored.Get(e, &written, Hosts)
	if written == "" {
		e.Fail(Hosts, errors.New("it is empty"))
	}
	patterns := authored.Texts(written)
	if len(patterns) == 1 {
		return patterns[0]
	}
	var terms []string
	for _, pattern := range patterns {
		terms = append(terms, hosts.SplitPattern(pattern)...)
	}
	return strings.Join(terms, ",")
}

// percentage is a number that may be written with a percent sign.
type percentage float64

func (p *percentage) UnmarshalArg(v any) error {
	f, err := decode.Float(strings.TrimSuffix(decode.Text(v), "%"))
	*p = percentage(f)
	return err
}

func shares(e *authored.Evaluator, serial any) (list []executor.Share) {
	for _, text := range authored.Texts(serial) {
		number, relative := strings.CutSuffix(strings.TrimSpace(text), "%")
		n, err := strconv.ParseFloat(number, 64)
		switch {
		case err != nil || math.IsNaN(n):
			e.Fail(Serial, fmt.Errorf("%q is neither a number nor a percentage", text))
		case relative:
			// A share of zero would mean all hosts, where 0% means one.
			list = append(list, executor.Share{Percent: max(n, math.SmallestNonzeroFloat64)})
		default:
			list = append(list, executor.Share{Hosts: int(min(max(n, 0), math.MaxInt32))})
		}
	}
	return list
}
