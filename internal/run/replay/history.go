package replay

import (
	"crypto/cipher"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// history is what the earlier runs of a journal have done. It does not change once it is read.
type history struct {
	salt        []byte // of all digests: the first run's
	settings    *settings
	definitions map[string]*Definition // by digest
	secrets     []string
	answers     map[playKey]string
	answered    map[int]bool            // by play
	batches     map[int]map[string]int  // by play and host
	cached      map[string]*storedCache // by host
	plays       int                     // how many have begun
	hosts       map[string]*hostHistory
	toMend      map[playKey]bool // by digest: tasks that a host has failed at or gone back to, and not got past as they were

	// These are made at the end.
	finished map[taskKey]*entry
	troubled map[playKey]bool     // by key: the blocks and includes in which a host has failed
	open     map[playKey][]*entry // by host: tasks that are not finished, but hold something
	course   map[playKey][]*entry // by host: finished tasks, in order
	moves    map[playKey][]*entry // by host, in order
	shared   map[batchKey]*entry  // tasks that one host has run for its batch
}

// playKey names a host, a task or a question in a play.
type playKey struct {
	play int
	name string
}

type taskKey struct {
	play      int
	host, key string
}

type batchKey struct {
	play, batch int
	key         string
}

type definedTask struct {
	play        int
	key, digest string
}

// A reader makes a history of records.
type reader struct {
	history
	keys   []string
	seal   cipher.AEAD // of the run that is being read
	number int         // of the last record
}

func newReader(keys []string) *reader {
	return &reader{keys: keys, history: history{
		definitions: map[string]*Definition{}, answers: map[playKey]string{}, answered: map[int]bool{},
		batches: map[int]map[string]int{}, hosts: map[string]*hostHistory{}, toMend: map[playKey]bool{},
		cached: map[string]*storedCache{},
	}}
}

func (rd *reader) read(line []byte) error {
	r, err := rd.decode(line)
	if err != nil {
		return err
	}
	rd.number++
	if rd.number == 1 && r.Kind != kindRun {
		return errors.New("the journal lacks its first record")
	}
	switch {
	case r.Kind == kindRun:
		return rd.beginRun(r)
	case r.Kind == kindSettings && r.Settings != nil:
		rd.settings = r.Settings
	case r.Kind == kindDefinition && r.Definition != nil:
		rd.definitions[r.Digest] = r.Definition
	case r.Kind == kindAnswer && r.Answer != nil:
		rd.answers[playKey{r.Play, r.Digest}] = *r.Answer
		rd.answered[r.Play] = true
	case r.Kind == kindSecrets:
		for _, text := range r.Secrets {
			rd.secrets = append(rd.secrets, string(text))
		}
	case r.Kind == kindCached && r.Cached != nil:
		rd.cached[r.Host] = r.Cached
	case r.Kind == kindBatch:
		rd.noteBatch(r)
	case r.Kind == kindClear:
		for _, name := range r.Hosts {
			rd.host(name).stop = nil
			rd.host(name).undone = nil
		}
	case r.Kind == kindMove && r.Move != nil:
		rd.host(r.Host).add(&entry{play: r.Play, host: r.Host, key: r.Key, move: r.Move, first: rd.number}, r)
	case r.Kind == kindAdopt && r.Was != nil:
		rd.adopt(r)
	case r.Kind == kindDone:
		h := rd.host(r.Host)
		h.done = h.done || h.latest != nil && h.latest.play <= r.Play
	case r.Kind == kindRewind:
		rd.rewind(r.Name)
	case r.Kind == kindList && r.List != nil, r.Kind == kindStart, r.Kind == kindSteps, r.Kind == kindResult && r.Result != nil:
		rd.host(r.Host).noteWork(r, rd.number)
	default:
		return fmt.Errorf("the journal has a record of the kind %.40q that this library cannot read", r.Kind)
	}
	return nil
}

func (rd *reader) decode(line []byte) (*record, error) {
	var r record
	if err := json.Unmarshal(line, &r); err != nil {
		return nil, fmt.Errorf("the journal has a malformed record: %w", err)
	}
	switch {
	case r.Kind == kindRun, r.Sealed == nil && rd.seal == nil:
		return &r, nil
	case r.Sealed == nil || rd.seal == nil:
		return nil, errors.New("the journal has records that are sealed and others that are not in one run")
	}
	line, err := rd.seal.Open(nil, nil, r.Sealed, nil)
	if err != nil {
		return nil, errors.New("a sealed record of the journal has been changed")
	}
	r = record{}
	return &r, json.Unmarshal(line, &r)
}

func (rd *reader) beginRun(r *record) (err error) {
	if r.Version != version {
		return fmt.Errorf("the journal's records have the version %d, and this library reads version %d", r.Version, version)
	}
	rd.endRun()
	if rd.salt == nil {
		rd.salt = r.Salt
	}
	rd.seal, err = sealOf(r, rd.keys)
	return err
}

func (rd *reader) endRun() {
	for _, h := range rd.hosts {
		h.cut()
	}
}

func (rd *reader) noteBatch(r *record) {
	if rd.batches[r.Play] == nil {
		rd.batches[r.Play] = map[string]int{}
	}
	for _, name := range r.Hosts {
		rd.batches[r.Play][name] = r.Batch
	}
	rd.plays = max(rd.plays, r.Play+1)
}

func (rd *reader) host(name string) *hostHistory {
	if rd.hosts[name] == nil {
		rd.hosts[name] = &hostHistory{tasks: map[definedTask]*entry{}}
	}
	return rd.hosts[name]
}

// rewind has each host that has stopped go on from the last task with that name. It reports whether any had one.
func (rd *reader) rewind(name string) (found bool) {
	isNamed := func(e *entry) bool {
		d := rd.definitions[e.digest]
		return d != nil && (d.Name == name || strings.HasSuffix(d.Name, " : "+name))
	}
	for _, h := range rd.hosts {
		for _, e := range h.rewind(isNamed) {
			rd.toMend[playKey{e.play, e.digest}] = true
			found = true
		}
	}
	return found
}

// end returns the history, after the last run has ended.
func (rd *reader) end() *history {
	h := &rd.history
	h.finished = map[taskKey]*entry{}
	h.troubled = map[playKey]bool{}
	h.open = map[playKey][]*entry{}
	h.course = map[playKey][]*entry{}
	h.moves = map[playKey][]*entry{}
	h.shared = map[batchKey]*entry{}
	for name, host := range h.hosts {
		for _, e := range host.order {
			list := h.course
			if e.move != nil {
				list = h.moves
			}
			list[playKey{e.play, name}] = append(list[playKey{e.play, name}], e)
		}
		for _, e := range host.tasks {
			h.index(e)
		}
	}
	for _, open := range h.open {
		slices.SortFunc(open, func(a, b *entry) int { return strings.Compare(a.key+a.digest, b.key+b.digest) })
	}
	return h
}

func (h *history) index(e *entry) {
	if e.failed && e.result == nil {
		h.toMend[playKey{e.play, e.digest}] = true
		for key := path.Dir(e.key); key != "."; key = path.Dir(key) {
			h.troubled[playKey{e.play, key}] = true
		}
	}
	switch {
	case e.result != nil:
		h.finished[taskKey{e.play, e.host, e.key}] = e
	case e.holdsAnything():
		h.open[playKey{e.play, e.host}] = append(h.open[playKey{e.play, e.host}], e)
	default:
		return
	}
	at := batchKey{e.play, e.batch, e.key}
	if known := h.shared[at]; e.batch != 0 && (known == nil || known.result == nil) {
		h.shared[at] = e
	}
}

// adopt gives a task the key and the digest that it has now.
func (rd *reader) adopt(r *record) {
	h := rd.host(r.Host)
	old := definedTask{r.Play, r.Was.Key, r.Was.Digest}
	if e := h.tasks[old]; e != nil {
		if e.failed {
			rd.toMend[playKey{e.play, e.digest}] = true
		}
		delete(h.tasks, old)
		e.key = r.Key
		e.digest = r.Digest
		h.tasks[definedTask{r.Play, r.Key, r.Digest}] = e
	}
}
