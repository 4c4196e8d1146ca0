package finder

import (
	"slices"
	"sync"
)

// folders is a growing list of distinct folders that is safe for concurrent use.
type folders struct {
	mu   sync.Mutex
	list []string
}

func (f *folders) add(dir string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !slices.Contains(f.list, dir) {
		f.list = append(f.list, dir)
	}
}

func (f *folders) all() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.list)
}
