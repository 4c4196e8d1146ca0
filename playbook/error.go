package playbook

import (
	"errors"
	"fmt"
	"slices"

	"github.com/drover/drover/internal/format/vault"
	"github.com/drover/drover/internal/format/yaml"
)

// Error is a mistake at a place in a file. Its message shows the offending line,
// unless the file is encrypted or holds variables or an inventory. If the mistake is to name a file or role that is
// not there, it matches fs.ErrNotExist.
type Error struct {
	File string
	// Line and Column count from 1. Zero means unknown.
	Line, Column int

	err error
}

func (e *Error) Error() string { return e.err.Error() }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.err }

// ErrVault is matched by the error for encrypted data that no password opens.
var ErrVault = errors.New("vault")

type vaultError struct{ error }

func (e vaultError) Unwrap() []error { return []error{e.error, ErrVault} }

// public gives an error the types that this package documents.
func public(err error) error {
	if _, done := errors.AsType[*Error](err); done || err == nil {
		return err
	}
	if errors.Is(err, vault.ErrNoKeys) || errors.Is(err, vault.ErrWrongKey) {
		err = vaultError{err}
	}
	if at, ok := errors.AsType[*yaml.Error](err); ok {
		return &Error{File: at.Pos.File, Line: at.Pos.Line, Column: at.Pos.Col, err: err}
	}
	return err
}

// at gives err the place of node, unless it has one.
func at(node *yaml.Node, err error) error {
	if _, placed := errors.AsType[*yaml.Error](err); placed || err == nil {
		return err
	}
	return node.Errorf("%w", err)
}

// suggest returns a hint that names the known word nearest to word, if one is near.
func suggest(word string, known []string) string {
	best, least := "", len(word)/3+2
	for _, candidate := range slices.Sorted(slices.Values(known)) {
		// Of two that are as near, the longer wins: letters are more often dropped than added.
		if d := distance(word, candidate); d < least || d == least && best != "" && len(candidate) > len(best) {
			best, least = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean '%s'?", best)
}

// distance counts the insertions, deletions, changes and swaps that turn a into b.
func distance(a, b string) int {
	before, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		before, last, row = last, row, before
		row[0] = i + 1
		for j := range len(b) {
			change := last[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, last[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], before[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
