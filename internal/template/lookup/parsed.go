package lookup

import (
	"bytes"
	"slices"
	"sync"

	"github.com/drover/drover/internal/format/vault"
)

// A loop may look up every key of a table. So a run keeps the tables that it
// has parsed, and each lookup first makes sure that the file is still the same.

const (
	maxKeptFile = 16 << 20 // bytes
	maxKeptAll  = 64 << 20
	keptSize    = 4 << 10 // what each takes beside its content
)

// parsedFiles is what a run has parsed.
type parsedFiles struct {
	mu    sync.Mutex
	files map[parsedKey]*parsedFile
	bytes int
}

type parsedKey struct {
	path string
	how  any // the options that parsing goes by
}

// A parsedFile never changes.
type parsedFile struct {
	content []byte // as it is in the file
	stamp   stamp
	keys    vault.Keyring
	table   any
}

type parsedFilesKey struct{}

// parsed returns what parse makes of a file's decrypted content, which only how, a comparable value, may
// affect. If parse is told that its result is kept, that must be safe for concurrent use.
func parsed[T any](r *Request, name string, how any, parse func(data []byte, kept bool) (T, error)) (table T, err error) {
	path, err := r.Files.Find("files", name)
	if err != nil {
		return table, err
	}
	all := r.parsedFiles()
	key := parsedKey{path, how}
	known := all.get(key, r.Keys)
	// The stamp is taken first, so a change during the reading shows in the next one.
	file := &parsedFile{stamp: stampOf(r.Files.Tree, path), keys: r.Keys}
	if known != nil && known.stamp.vouchesFor(file.stamp) {
		return known.table.(T), nil
	}
	if file.content, err = r.readFound(path); err != nil {
		return table, err
	}
	kept := all != nil && len(file.content) <= maxKeptFile
	if known != nil && bytes.Equal(known.content, file.content) {
		table = known.table.(T)
	} else {
		data, err := r.decrypted(path, file.content)
		if err != nil {
			return table, err
		}
		if table, err = parse(data, kept); err != nil {
			return table, err
		}
	}
	if kept {
		file.table = table
		file.stamp.judge(path)
		all.put(key, file)
	}
	return table, nil
}

// parsedFiles returns nil outside a run.
func (r *Request) parsedFiles() *parsedFiles {
	cache := r.jinja().Cache
	if cache == nil {
		return nil
	}
	all, ok := cache.Load(parsedFilesKey{})
	if !ok {
		all, _ = cache.LoadOrStore(parsedFilesKey{}, &parsedFiles{files: map[parsedKey]*parsedFile{}})
	}
	return all.(*parsedFiles)
}

func (p *parsedFiles) get(key parsedKey, keys vault.Keyring) *parsedFile {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if file := p.files[key]; file != nil && slices.Equal(file.keys, keys) {
		return file
	}
	return nil
}

// put makes room by dropping any of the others.
func (p *parsedFiles) put(key parsedKey, file *parsedFile) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.remove(key)
	p.bytes += keptSize + len(file.content)
	for other := range p.files {
		if p.bytes <= maxKeptAll {
			break
		}
		p.remove(other)
	}
	p.files[key] = file
}

func (p *parsedFiles) remove(key parsedKey) {
	if file := p.files[key]; file != nil {
		p.bytes -= keptSize + len(file.content)
		delete(p.files, key)
	}
}
