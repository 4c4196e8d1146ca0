package jinja

import (
	"regexp"
	"slices"
	"strings"
)

// Each scheme turns a version into a tuple that sorts as the version does.

func compareVersions(c *call) any {
	if c.arg("strict") != nil && c.arg("version_type") != nil {
		failf("Cannot specify both 'strict' and 'version_type'")
	}
	if !truthy(c.self) || !truthy(c.arg("version")) {
		failf("a version cannot be empty")
	}
	key := choose(c.flag("strict", false), strictVersion, looseVersion)
	switch c.option("version_type", "loose", "strict", "semver", "semantic", "pep440") {
	case "strict":
		key = strictVersion
	case "semver", "semantic":
		key = semanticVersion
	case "pep440":
		key = pep440Version
	}
	operators := []string{"eq", "lt", "le", "gt", "ge", "ne", "==", "<", "<=", ">", ">=", "!=", "=", "<>"}
	i := slices.Index(operators, c.option("operator", operators...))
	op := operators[6+choose(operators[i] == "<>", 5, i%6)]
	return satisfies(op, new(walk).order("<", key(text(c.self)), key(text(c.arg("version")))))
}

// numberOrWord reads a part of a version, where an absent number is 0.
func numberOrWord(part string) any {
	if strings.Trim(part, "0123456789") == "" {
		if n, ok := parseInt("0"+part, 10); ok {
			return n
		}
	}
	return part
}

var loosePart = regexp.MustCompile(`\d+|[a-z]+|[^\da-z.]+`)

func looseVersion(s string) tuple { return mapSlice(loosePart.FindAllString(s, -1), numberOrWord) }

func versionParts(pattern *regexp.Regexp, scheme, s string) []string {
	m := pattern.FindStringSubmatch(s)
	if m == nil {
		failf("invalid %s version", scheme)
	}
	return m
}

var strictForm = regexp.MustCompile(`^(\d+)\.(\d+)(?:\.(\d+))?(?:([ab])(\d+))?$`)

func strictVersion(s string) tuple {
	m := versionParts(strictForm, "strict", s)
	m[4] = choose(m[4] == "", "final", m[4])
	return mapSlice(m[1:], numberOrWord)
}

var semanticForm = regexp.MustCompile(`^(0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)(?:-([0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*))?(?:\+[0-9A-Za-z.-]+)?$`)

func semanticVersion(s string) tuple {
	m := versionParts(semanticForm, "semantic", s)
	return append(mapSlice(m[1:4], numberOrWord), m[4] == "", identifiers(m[4], ".", true))
}

// identifiers splits a list of numbers and words, so that the two kinds can be compared.
func identifiers(s, separators string, numbersFirst bool) tuple {
	return mapSlice(strings.FieldsFunc(s, func(r rune) bool { return strings.ContainsRune(separators, r) }), func(part string) any {
		v := numberOrWord(part)
		return tuple{is[string](v) == numbersFirst, v}
	})
}

var pep440Form = regexp.MustCompile(`^v?(?:(\d+)!)?(\d+(?:\.\d+)*)` +
	`(?:[-_.]?(alpha|a|beta|b|preview|pre|c|rc)[-_.]?(\d*))?` +
	`(-(\d+)|[-_.]?(?:post|rev|r)[-_.]?(\d*))?([-_.]?dev[-_.]?(\d*))?(?:\+([a-z0-9]+(?:[-_.][a-z0-9]+)*))?$`)

func pep440Version(s string) tuple {
	m := versionParts(pep440Form, "PEP 440", strings.ToLower(strings.TrimSpace(s)))
	release := looseVersion(m[2])
	for len(release) > 0 && equal(release[len(release)-1], 0) {
		release = release[:len(release)-1]
	}
	isPost, isDev := m[5] != "", m[8] != ""
	stage := choose(isDev && !isPost, -1, 3)
	if m[3] != "" {
		stage = strings.IndexByte("ab", m[3][0])
		stage = choose(stage < 0, 2, stage)
	}
	return tuple{
		numberOrWord(m[1]), release, stage, numberOrWord(m[4]),
		isPost, numberOrWord(m[6] + m[7]), !isDev, numberOrWord(m[9]), identifiers(m[10], "-_.", false),
	}
}
