package jinja

import "slices"

// resultTests look at what a task registered.
func resultTests() table {
	changed, skipped := onValue(hasChanged), resultFlag("skipped", true)
	failed, succeeded := resultFlag("failed", true), resultFlag("failed", false)
	return table{
		"changed": changed, "change": changed, "skipped": skipped, "skip": skipped,
		"failed": failed, "failure": failed, "succeeded": succeeded, "success": succeeded, "successful": succeeded,
		"unreachable": resultFlag("unreachable", true), "reachable": resultFlag("unreachable", false),
		"started": jobFlag("started"), "finished": jobFlag("finished"),
		"timedout": onValue(func(v any) bool {
			details, _ := asDict(v).get("timedout")
			return truthy(details) && isSet(details, "period")
		}),
	}
}

func isSet(result any, key string) bool {
	v, _ := asDict(result).get(key)
	return truthy(v)
}

func resultFlag(key string, want bool) *builtin {
	return onValue(func(v any) bool { return isSet(v, key) == want })
}

func hasChanged(result any) bool {
	if contains(asDict(result), "changed") {
		return isSet(result, "changed")
	}
	turns, _ := asDict(result).get("results")
	return is[*list](turns) && slices.ContainsFunc(items(turns), func(v any) bool { return is[*dict](v) && isSet(v, "changed") })
}

func jobFlag(key string) *builtin {
	return def("", func(c *call) any {
		if contains(asDict(c.self), key) {
			return isSet(c.self, key)
		}
		c.warnf("The '%s' test expects the result of an async task.", key)
		return true
	})
}
