package finder

import (
	"path"
	"slices"
	"sync"
)

// folders is a growing list of distinct folders that is safe for concurrent use.
// The lists that it returns are shared, and must not be changed.
type folders struct {
	mu    sync.Mutex
	list  []string
	has   map[string]bool
	named map[string][]string // the results of inside so far
}

func (f *folders) add(dir string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.has == nil {
		f.has = map[string]bool{}
	}
	if !f.has[dir] {
		f.has[dir] = true
		f.list = append(f.list, dir)
	}
}

func (f *folders) all() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clip(f.list)
}

// inside returns the path that a name has in each folder.
func (f *folders) inside(name string) []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.named == nil {
		f.named = map[string][]string{}
	}
	for _, dir := range f.list[len(f.named[name]):] {
		f.named[name] = append(f.named[name], path.Join(dir, name))
	}
	return slices.Clip(f.named[name])
}
