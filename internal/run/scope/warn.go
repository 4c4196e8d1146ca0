package scope

type warningKey string

// WarnOnce gives a warning once in the run that s belongs to, and none while loading.
func (s *Scope) WarnOnce(msg string) { s.task.WarnOnce(msg) }

// WarnOnce is that of the task's scopes.
func (t *Task) WarnOnce(msg string) {
	if t.Cache == nil || t.Warn == nil {
		return
	}
	// An item that has to give up would use the warning up.
	if _, given := t.Cache.Load(warningKey(msg)); given || t.Line.Await() != nil {
		return
	}
	_, given := t.Cache.LoadOrStore(warningKey(msg), nil)
	if !given {
		t.Warn(msg)
	}
}
