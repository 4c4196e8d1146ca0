package routes

import (
	"cmp"
	"slices"

	"github.com/drover/drover/internal/format/kv"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/setting"
)

// options reads the options of one connection plugin for a route, which keeps the first error.
type options struct {
	authored.Options
	host string
}

func (r *route) options(plugin string) options {
	o := authored.Options{Plugin: plugin, Vars: &r.vars, Keywords: &r.keywords, Configured: r.router.Defaults.Options}
	return options{Options: o, host: r.Host}
}

// text returns "" for an option that is not set.
func (o options) text(name string) (text string) {
	authored.Option(o.Options, &text, name)
	return text
}

func (o options) boolean(name string, absent bool) bool {
	on := absent
	authored.Option(o.Options, &on, name)
	return on
}

// words splits an option as a shell would.
func (o options) words(name string) []string {
	words, err := kv.Split(o.text(name))
	if err != nil {
		o.Fail(name, err)
	}
	return words
}

// address returns the option that says which machine is meant. Its weakest variable is
// the inventory's name for the host, which is always set, so that no other source counts.
func (o options) address(name string) string {
	variables := setting.Plugins[o.Plugin].Find(name).Vars
	var address string
	authored.Variable(o.Vars, &address, variables[:slices.Index(variables, "inventory_hostname")]...)
	return cmp.Or(address, o.host)
}
