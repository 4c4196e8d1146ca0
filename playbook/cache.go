package playbook

import (
	"sync"

	"github.com/drover/drover/internal/run/scope"
)

// oncePerRun returns what load gives for key, calling it once in the run that s belongs to.
func oncePerRun[T any](s *scope.Scope, key any, load func() (T, error)) (T, error) {
	cache := s.Task().Cache
	if cache == nil {
		return load()
	}
	get, known := cache.Load(key)
	if !known {
		get, _ = cache.LoadOrStore(key, sync.OnceValues(load))
	}
	v, err := get.(func() (T, error))()
	if err != nil {
		cache.Delete(key) // an earlier task may yet create the file
	}
	return v, public(err)
}

// remembered returns what read gave for key, calling it unless that has succeeded before.
func remembered[T any](known *sync.Map, key any, read func() (T, error)) (T, error) {
	if v, ok := known.Load(key); ok {
		return v.(T), nil
	}
	v, err := read()
	if err == nil {
		known.Store(key, v)
	}
	return v, err
}
