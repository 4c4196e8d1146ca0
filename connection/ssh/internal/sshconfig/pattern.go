package sshconfig

import "strings"

// MatchList reports whether name fits a comma-separated list of patterns with
// "*" and "?", and none of those that start with "!".
func MatchList(patterns, name string) bool { return matchAny(strings.Split(patterns, ","), name) }

func matchAny(patterns []string, name string) (matched bool) {
	for _, pattern := range patterns {
		if pattern, negated := strings.CutPrefix(pattern, "!"); Wildcard(pattern, name) {
			if negated {
				return false
			}
			matched = true
		}
	}
	return matched
}

// Wildcard reports whether name fits one pattern with "*" and "?".
func Wildcard(pattern, name string) bool {
	p, n, star, resume := 0, 0, -1, 0
	for n < len(name) {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			star, resume = p, n
			p++
		case p < len(pattern) && (pattern[p] == '?' || pattern[p] == name[n]):
			p, n = p+1, n+1
		case star >= 0:
			resume++
			p, n = star+1, resume
		default:
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}
