package replay

import (
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// These bound the length of a text that is withheld only because a hidden task gave it. A shorter
// one would be found in much that has nothing to do with it, and a longer one is costly to look for.
const (
	shortestHidden = 8
	longestHidden  = 8 << 10
)

// storer returns what stores a result. hidden says that no_log holds.
func (j *Journal) storer(hidden bool) storer {
	if j.log.seal != nil {
		return storer{vaults: j.vaults}
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	learned := j.secrets.After(j.copied)
	j.copied += len(learned)
	j.withheld.Add(learned...)
	return storer{&j.withheld, hidden, j.vaults}
}

// withholdYield keeps what a hidden task has printed, read or set out of a journal with no key, even where later tasks show it.
func (j *Journal) withholdYield(res *result.TaskResult) {
	if j.log.seal != nil {
		return
	}
	j.withholdTexts(res.Data["stdout"])
	j.withholdTexts(res.Data["content"])
	for _, effect := range res.Effects {
		if set, ok := effect.(result.SetVars); ok {
			j.withholdTexts(value.Of(set.Vars))
		}
	}
}

func (j *Journal) withholdTexts(v any) {
	switch v := v.(type) {
	case string:
		if len(v) >= shortestHidden && len(v) <= longestHidden {
			j.withheld.Add(v)
		}
	case []any:
		for _, item := range v {
			j.withholdTexts(item)
		}
	case value.Mapping:
		for _, member := range v.All() {
			j.withholdTexts(member)
		}
	}
}
