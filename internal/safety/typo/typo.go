// Package typo tells how near a word is to one that may have been meant.
package typo

import "slices"

// Nearest returns the known word that is nearest to word, or "" if none is near.
func Nearest(word string, known []string) string {
	best := ""
	// A word is near if about a third of its letters differ, at most.
	least := len(word)/3 + 2
	for _, candidate := range slices.Sorted(slices.Values(known)) {
		// Of two that are as near, the longer wins: letters are more often dropped than added.
		if d := Distance(word, candidate); d < least || d == least && best != "" && len(candidate) > len(best) {
			best = candidate
			least = d
		}
	}
	return best
}

// Distance counts the insertions, deletions, changes and swaps that turn a into b.
func Distance(a, b string) int {
	// row[j] is the distance from the part of a read so far to b[:j]. A swap looks two rows back.
	before := make([]int, len(b)+1)
	last := make([]int, len(b)+1)
	row := make([]int, len(b)+1)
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
