package engine

// askedToStop reports whether the program has closed the Runner's Stop channel.
func (r *run) askedToStop() bool {
	select {
	case <-r.Stop:
		return true
	default:
		return false
	}
}

// holdBack halts the view's hosts that have not begun the play.
func (v *view) holdBack() {
	v.locked(func() {
		for _, m := range v.hosts {
			if !m.started() && !m.busy && m.next != nil {
				v.halt(m)
				v.advance(m)
			}
		}
	})
}
