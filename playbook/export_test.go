package playbook

import (
	"context"

	"github.com/drover/drover/executor"
)

// LoadWithin is Load with a lower limit on what files expand to, to keep tests quick.
func (l *Loader) LoadWithin(ctx context.Context, entries int64, names ...string) ([]executor.Play, error) {
	s := l.session()
	s.maxEntries = entries
	return s.load(ctx, names)
}
