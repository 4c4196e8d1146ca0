// Command apibreaks holds incompatible API changes to the rule that the changelog
// explains each. .ci/api runs it, in the module's root.
//
// It reads the report of "apidiff -m -incompatible" on standard input, and fails
// unless each change's symbol stands in backquotes in an entry under "Unreleased".
// An entry that was already there when the API was last recorded is about an earlier
// change, and does not count. With -record, it notes the present entries as such.
package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

const (
	changelogFile = "CHANGELOG.md"
	// earlierFile has the digests of the entries that no longer count. It is a file
	// because a shallow checkout has no history to ask.
	earlierFile = "api/changelog.sum"
)

func main() {
	recording := flag.Bool("record", false, "note the changelog's entries as those of the recorded API")
	flag.Parse()
	var err error
	if *recording {
		err = record()
	} else {
		err = check(os.Stdin)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// check returns an error that lists the changes in the report that no new entry names.
func check(report io.Reader) error {
	lines, err := io.ReadAll(report)
	if err != nil {
		return err
	}
	named, err := newlyNamed()
	if err != nil {
		return err
	}
	var unexplained []string
	for line := range strings.Lines(string(lines)) {
		// For a symbol that changed in two ways, apidiff adds a remark to the line that it lists.
		isRemark := strings.HasPrefix(line, "! second, different message") || strings.HasPrefix(line, "  ")
		if isRemark || line == "\n" {
			continue
		}
		change, err := parseChange(strings.TrimSpace(line))
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(named, change.isNamedBy) {
			unexplained = append(unexplained, fmt.Sprintf("  `%s`: %s", change.symbol, change.what))
		}
	}
	if unexplained == nil {
		return nil
	}
	return fmt.Errorf("These changes would break programs:\n%s\n"+
		"Undo each, or give its upgrade step in a new entry under \"Unreleased\" in %s, with its name in backquotes as above",
		strings.Join(unexplained, "\n"), changelogFile)
}

// newlyNamed returns what stands in backquotes in the entries that count.
func newlyNamed() ([]string, error) {
	entries, err := readEntries()
	if err != nil {
		return nil, err
	}
	sums, err := os.ReadFile(earlierFile)
	if err != nil {
		return nil, err
	}
	earlier := strings.Fields(string(sums))
	var named []string
	for _, e := range entries {
		if !slices.Contains(earlier, e.digest()) {
			named = append(named, e.names()...)
		}
	}
	return named, nil
}

func record() error {
	entries, err := readEntries()
	if err != nil {
		return err
	}
	var sums strings.Builder
	for _, e := range entries {
		sums.WriteString(e.digest() + "\n")
	}
	return os.WriteFile(earlierFile, []byte(sums.String()), 0o644)
}
