package playbook

import (
	"fmt"
	"strings"

	"github.com/drover/drover/strategy"
)

func (s *session) strategy(name string) (strategy.Strategy, error) {
	if own := s.Strategies[name]; own != nil {
		return own, nil
	}
	// Mitogen's strategies differ from Ansible's only in speed.
	switch strings.TrimPrefix(short(name), "mitogen_") {
	case "linear":
		return strategy.Linear{}, nil
	case "free":
		return strategy.Free{}, nil
	case "host_pinned":
		return strategy.HostPinned{}, nil
	}
	return nil, fmt.Errorf("Invalid play strategy specified: %s. A strategy plugin in Python does not run in drover; the program can supply one in Go", name)
}
