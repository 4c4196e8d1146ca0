// Package factcache keeps hosts' facts between runs, in the files of Ansible's jsonfile cache.
//
// ansible-core 2.19 changed the name and the form of a host's file, and neither kind of
// Ansible reads the other's. This package reads the newer of a host's two files. It always
// writes the present kind, and the earlier kind too if the host has one.
package factcache

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/drover/drover/internal/template/jinja"
)

// Gathered is the fact that says that all of a host's facts have been gathered.
const Gathered = "_ansible_facts_gathered"

// ErrCorrupt is wrapped by the error for a file that holds no facts. The file has been removed.
var ErrCorrupt = errors.New("it was corrupt, and has been removed, so that the next run can do without it")

// Cache is a folder of files. Any number of goroutines and processes may use one at once.
type Cache struct {
	// Dir is absolute. Prefix starts the name of each file.
	Dir, Prefix string
	// Timeout, if it is positive, is how long a file counts after it was written.
	Timeout time.Duration
	// Flush asks a run to start by clearing the facts of its inventory.
	Flush bool
	// Vaults are those of the run that uses the cache.
	Vaults jinja.Vaults
}

// file is one of a host's files, as it was read.
type file struct {
	facts   map[string]any // nil if there is no such file
	written time.Time
}

// Load returns a host's facts as canonical values, or nil if it has none that are fresh.
func (c *Cache) Load(host string) (map[string]any, error) {
	if err := c.check(host); err != nil {
		return nil, err
	}
	facts, _, err := c.read(host)
	return facts, err
}

// Add lays facts over those that the host's file has now. Any that a file cannot hold
// are taken out of it, and named in the error.
func (c *Cache) Add(ctx context.Context, host string, facts map[string]any) error {
	if err := c.check(host); err != nil {
		return err
	}
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return err
	}
	// Another user may have made the folder since the first look.
	if err := checkFolder(c.Dir); err != nil {
		return err
	}
	unlock, err := lock(ctx, c.lockName(host))
	if err != nil {
		return err
	}
	defer unlock()
	known, hasEarlier, err := c.read(host)
	if err != nil && !errors.Is(err, ErrCorrupt) {
		return err
	}
	all := map[string]any{}
	maps.Copy(all, known)
	maps.Copy(all, facts)
	unfit := dropUnfit(all)
	// The earlier kind goes first, so that the present one is not the older.
	if hasEarlier {
		if err := replace(c.earlierName(host), encodeEarlier(all)); err != nil {
			return err
		}
	}
	return errors.Join(replace(c.name(host), c.encode(all)), unfit)
}

// Clear removes a host's facts.
func (c *Cache) Clear(ctx context.Context, host string) error {
	if err := c.check(host); err != nil {
		return err
	}
	unlock, err := lock(ctx, c.lockName(host))
	if err != nil {
		return unlessAbsent(err)
	}
	defer unlock()
	if c.readEarlier(host).facts != nil {
		if err := os.Remove(c.earlierName(host)); unlessAbsent(err) != nil {
			return err
		}
	}
	info, err := os.Lstat(c.name(host))
	if err != nil {
		return unlessAbsent(err)
	}
	if err := checkFile(c.name(host), info); err != nil {
		return err
	}
	return unlessAbsent(os.Remove(c.name(host)))
}

func (c *Cache) name(host string) string { return filepath.Join(c.Dir, c.Prefix+"s1_"+host) }

func (c *Cache) earlierName(host string) string { return filepath.Join(c.Dir, c.Prefix+host) }

// lockName starts with a dot, as Ansible takes any other file for a host's.
func (c *Cache) lockName(host string) string { return filepath.Join(c.Dir, "."+c.Prefix+host+".lock") }

func (c *Cache) check(host string) error {
	// A name may come from another host, through add_host.
	if strings.ContainsAny(host, "/\\\x00") {
		return fmt.Errorf("the host's name %q cannot be that of a file", host)
	}
	return checkFolder(c.Dir)
}

// read returns the facts of the host's newer file, if that is fresh, and whether the host has a file of the earlier kind.
func (c *Cache) read(host string) (facts map[string]any, hasEarlier bool, err error) {
	newest, err := c.readPresent(host)
	earlier := c.readEarlier(host)
	if earlier.written.After(newest.written) {
		newest = earlier
	}
	if err == nil && !c.expired(newest.written) {
		facts = newest.facts
	}
	return facts, earlier.facts != nil, err
}

func (c *Cache) expired(written time.Time) bool {
	return c.Timeout > 0 && time.Since(written) > c.Timeout
}

func (c *Cache) readPresent(host string) (file, error) {
	name := c.name(host)
	data, written, err := readFile(name)
	if err != nil || c.expired(written) {
		return file{}, unlessAbsent(err)
	}
	facts, err := c.decode(data)
	if err == nil {
		return file{facts, written}, nil
	}
	if removal := os.Remove(name); unlessAbsent(removal) != nil {
		return file{}, fmt.Errorf("%s is corrupt (%w), and is still there: %w", name, err, removal)
	}
	return file{}, fmt.Errorf("%s: %w: %w", name, err, ErrCorrupt)
}

// readEarlier passes over any file that does not hold gathered facts: in
// a folder such as /tmp, one with a host's bare name may be anything.
func (c *Cache) readEarlier(host string) file {
	data, written, err := readFile(c.earlierName(host))
	if err != nil {
		return file{}
	}
	facts, err := decodeEarlier(data)
	if err != nil || facts[Gathered] == nil && facts["module_setup"] == nil {
		return file{}
	}
	return file{facts, written}
}

// maxFile is the size of the largest file that is read.
const maxFile = 256 << 20

func readFile(name string) (data []byte, written time.Time, err error) {
	f, info, err := open(name, os.O_RDONLY)
	if err != nil {
		return nil, written, err
	}
	defer f.Close()
	if info.Size() > maxFile {
		return nil, written, fmt.Errorf("%s is larger than %d MiB", name, maxFile>>20)
	}
	data, err = io.ReadAll(f)
	return data, info.ModTime(), err
}

// open opens a file of the cache, unless it is one that another user may have put there.
func open(name string, flag int) (*os.File, fs.FileInfo, error) {
	// This first look is for the message. What counts is the file that is opened.
	if info, err := os.Lstat(name); err == nil {
		if err := checkFile(name, info); err != nil {
			return nil, nil, err
		}
	}
	f, err := os.OpenFile(name, flag|plainOnly, 0o600)
	if err != nil {
		return nil, nil, err
	}
	info, err := f.Stat()
	if err == nil {
		err = checkFile(name, info)
	}
	if err != nil {
		return nil, nil, errors.Join(err, f.Close())
	}
	return f, info, nil
}

// replace gives a file new content all at once. Only its owner may read it, since facts include the host's environment.
func replace(name, content string) error {
	f, err := os.CreateTemp(filepath.Dir(name), ".facts-")
	if err != nil {
		return err
	}
	_, err = f.WriteString(content)
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), name)
	}
	if err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return nil
}

func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
