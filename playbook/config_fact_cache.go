package playbook

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/run/factcache"
)

// FactCache keeps facts between runs, in the files of Ansible's jsonfile cache. The zero
// value keeps none. A run that has one of drovertest's fakes leaves the cache alone.
type FactCache struct {
	// Dir is the folder, which is always on the disk. It is made when it is first written to.
	Dir string
	// Prefix starts the name of each file.
	Prefix string
	// Timeout is how long a host's facts count after they were last added to. Zero means a day, and a negative one for ever.
	Timeout time.Duration
	// Flush has each run start by removing the facts of its inventory's hosts and of localhost, unless it resumes another.
	Flush bool
}

func (c FactCache) check() error {
	if strings.ContainsAny(c.Prefix, `/\`) {
		return fmt.Errorf("the prefix of the fact cache must not name a folder, as %q does", c.Prefix)
	}
	return nil
}

// timeout returns zero if facts never expire.
func (c FactCache) timeout() time.Duration { return max(cmp.Or(c.Timeout, 24*time.Hour), 0) }

// open returns nil if no facts are kept.
func (c FactCache) open() *factcache.Cache {
	if c.Dir == "" {
		return nil
	}
	return &factcache.Cache{Dir: files.Tree{}.Abs(c.Dir), Prefix: c.Prefix, Timeout: c.timeout(), Flush: c.Flush}
}

// plugin returns the name that Ansible has for such a cache.
func (c FactCache) plugin() string {
	if c.Dir == "" {
		return "memory"
	}
	return "jsonfile"
}
