package replay

import (
	"encoding/json"
	"fmt"

	"github.com/drover/drover/internal/run/factcache"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/journal"
)

// A resumed run has to start from the cached facts that the first run started from. The cache
// itself will not do: the first run has added to it, and it may have expired or gone since.

// storedCache is what the fact cache had of a host when a run first needed that.
type storedCache struct {
	Facts json.RawMessage `json:"facts"`
	// Digests stand for the facts that a journal with no key leaves out, by name.
	Digests map[string]string `json:"digests,omitempty"`
}

// Resumes reports whether an earlier run has begun a play. On a nil Journal it is false.
func (j *Journal) Resumes() bool { return j != nil && j.past.plays > 0 }

// NoteCached records the facts, which may be none, that a host has from the cache.
func (j *Journal) NoteCached(host string, facts map[string]any) {
	stored := &storedCache{Digests: map[string]string{}}
	shown := map[string]any{}
	for name, v := range facts {
		// The cache does not say which facts were set or gathered under no_log, and nor do their names.
		if j.log.seal != nil || name == factcache.Gathered && v == true {
			shown[name] = v
		} else {
			stored.Digests[name] = j.digest(v)
		}
	}
	stored.Facts = j.storer(false).members(shown)
	j.note(&record{Kind: kindCached, Host: host, Cached: stored})
}

// Cached returns what NoteCached was given for a host in an earlier run, and whether it was.
// A fact that was left out is taken from what current returns, if it is still the same there.
func (j *Journal) Cached(host string, current func() map[string]any) (facts map[string]any, noted bool, err error) {
	stored := j.past.cached[host]
	if stored == nil {
		return nil, false, nil
	}
	u := &unpacker{task: "fact cache", vaults: j.vaults}
	facts = u.members(stored.Facts)
	if len(stored.Digests) == 0 {
		return facts, true, u.err
	}
	if facts == nil {
		facts = map[string]any{}
	}
	now := current()
	for name, digest := range stored.Digests {
		v, ok := now[name]
		if !ok || j.digest(v) != digest {
			v = value.Missing{Err: fmt.Errorf("%w: the fact cache no longer has the value of %s that an earlier run began with, "+
				"and that run had no key to seal it with and so did not store it", journal.ErrKey, name)}
		}
		facts[name] = v
	}
	return facts, true, u.err
}
