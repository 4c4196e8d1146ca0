package jinja

import (
	"math/big"

	"github.com/drover/drover/internal/template/jinja/ipaddr"
)

func addressFilters() table {
	ofVersion := func(version int) *builtin {
		return def("query?", func(c *call) any { return filterAddresses(c, version) })
	}
	return table{
		"ipaddr": def("query? version?", func(c *call) any { return filterAddresses(c, c.int("version", 0)) }),
		"ipv4":   ofVersion(4),
		"ipv6":   ofVersion(6),
		"ipwrap": onValue(func(v any) any {
			if isSequence(v) {
				return newList(mapSlice(items(v), wrapAddress))
			}
			if normal := queryAddress(v, "", 0); is[string](normal) {
				return wrapAddress(normal)
			}
			return v
		}),
	}
}

func filterAddresses(c *call, version int) any {
	ask := func(v any) any { return queryAddress(v, str(c.argOr("query", "")), version) }
	if isSequence(c.self) {
		return newList(keeping(mapSlice(items(c.self), ask), truthy))
	}
	return ask(c.self)
}

func queryAddress(v any, query string, version int) any {
	if !truthy(v) || !is[string](v) && !isInteger(v) {
		return false
	}
	ip, ok := ipaddr.Parse(str(v), version)
	if !ok {
		return false
	}
	if isInteger(v) {
		ip = ip.SpelledInFull()
	}
	answer := must(ip.Query(query))
	if n, ok := answer.(*big.Int); ok {
		return shrink(n)
	}
	return answer
}

func wrapAddress(v any) any {
	wrapped := queryAddress(v, "wrap", 0)
	return choose(truthy(wrapped), wrapped, v)
}
