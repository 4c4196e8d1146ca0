package scope

type warningKey string

// WarnOnce gives a warning once in the run that s belongs to, and none while loading.
func (s *Scope) WarnOnce(msg string) {
	if s.task.Cache == nil || s.task.Warn == nil {
		return
	}
	_, given := s.task.Cache.LoadOrStore(warningKey(msg), nil)
	if !given {
		s.task.Warn(msg)
	}
}
