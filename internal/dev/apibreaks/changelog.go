package main

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"regexp"
	"strings"
)

// An entry is one item of a list in the changelog, with its words on one line.
type entry string

var (
	comment    = regexp.MustCompile(`(?s)<!--.*?-->`)
	backquoted = regexp.MustCompile("`([^`]+)`")
)

// readEntries returns the entries under "Unreleased" and its subheadings.
func readEntries() ([]entry, error) {
	text, err := os.ReadFile(changelogFile)
	if err != nil {
		return nil, err
	}
	var entries []entry
	var inSection, inEntry bool
	for line := range strings.Lines(comment.ReplaceAllString(string(text), "")) {
		words := strings.Join(strings.Fields(line), " ")
		switch {
		case strings.HasPrefix(line, "# "), strings.HasPrefix(line, "## "):
			inSection = words == "## Unreleased"
			inEntry = false
		case !inSection, words == "":
		case strings.HasPrefix(line, "- "):
			entries = append(entries, entry(words))
			inEntry = true
		case inEntry && strings.HasPrefix(line, "  "):
			entries[len(entries)-1] += entry(" " + words)
		default:
			inEntry = false
		}
	}
	return entries, nil
}

// digest stays the same when the entry is moved or wrapped anew.
func (e entry) digest() string {
	sum := sha256.Sum256([]byte(e))
	return hex.EncodeToString(sum[:8])
}

// names returns what the entry has in backquotes.
func (e entry) names() []string {
	var names []string
	for _, match := range backquoted.FindAllStringSubmatch(string(e), -1) {
		names = append(names, match[1])
	}
	return names
}
