package replay

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"unicode/utf8"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/safety/contain"
	"github.com/drover/drover/internal/safety/secret"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/journal"
)

// Options say how to open a journal.
type Options struct {
	Journal journal.Journal
	// Keys are tried on what is sealed. The first seals what this run writes.
	Keys []string
	// Secrets are the run's. They learn those of earlier runs.
	Secrets *secret.Set
	// Vaults are the run's too.
	Vaults jinja.Vaults
	// These are as in the Runner.
	Check             bool
	ExtraVars         *value.Dict
	Tags, SkipTags    []string
	StartAt, ResumeAt string
	// Decide says what to do about work that was in flight.
	Decide func(context.Context, journal.InFlight) journal.Choice
}

// A Journal is one run's. It is safe for concurrent use, apart from Open, Begin and Close.
//
// A run makes two passes over its plays. The first, a rehearsal, only compares them with
// the journal and writes nothing. [Journal.Begin] starts the second.
type Journal struct {
	past    *history
	log     *log
	secrets *secret.Set
	vaults  jinja.Vaults
	decide  func(context.Context, journal.InFlight) journal.Choice
	pass    int32
	opening [][]byte // the records with which the run begins

	withheld secret.Set // without a key: the secrets, and what hidden tasks have given

	mu      sync.Mutex
	defined map[string]bool    // the digests whose definitions this run has written
	learned int                // how many of the secrets need no record
	copied  int                // how many of them are in withheld
	answers map[playKey]string // that a person has given in this run
}

// The passes.
const (
	rehearsal int32 = iota + 1
	performance
)

// Open reads a journal, and refuses a run whose settings differ from it. The caller must Close it.
// Records are written under writing, which should outlast ctx.
func Open(ctx, writing context.Context, o Options) (*Journal, error) {
	rd := newReader(o.Keys)
	writer, err := contain.Value(func() (journal.Writer, error) { return o.Journal.Open(ctx, rd.read) })
	if err == nil && writer == nil {
		err = fmt.Errorf("%T gave no Writer", o.Journal)
	}
	if err != nil {
		return nil, fmt.Errorf("the journal could not be opened: %w", err)
	}
	rd.endRun()
	if o.ResumeAt != "" && !rd.rewind(o.ResumeAt) {
		return nil, errors.Join(fmt.Errorf("no host that has stopped had got to a task %q, at which to resume", o.ResumeAt), contain.Call(writer.Close))
	}
	j := &Journal{
		past: rd.end(), log: &log{ctx: writing, writer: writer}, secrets: o.Secrets, vaults: o.Vaults, decide: o.Decide, pass: rehearsal,
		defined: map[string]bool{}, answers: map[playKey]string{},
	}
	o.Secrets.Add(j.past.secrets...)
	j.learned = j.secretsKnown()
	if err := contain.Call(func() error { return j.prepare(o) }); err != nil {
		return nil, errors.Join(err, j.Close())
	}
	return j, nil
}

// prepare makes the run's first records.
func (j *Journal) prepare(o Options) error {
	run := &record{Kind: kindRun, Version: version, Salt: []byte(rand.Text())}
	if j.past.salt == nil {
		j.past.salt = run.Salt
	}
	if len(o.Keys) > 0 {
		seal, err := newSeal(o.Keys[0], run.Salt)
		if err != nil {
			return err
		}
		j.log.seal = seal
		run.Proof = seal.Seal(nil, nil, nil, nil)
	}
	own := j.settingsOf(o)
	records := []*record{run, {Kind: kindSettings, Settings: own}}
	if o.ResumeAt != "" {
		records = append(records, &record{Kind: kindRewind, Name: o.ResumeAt})
	}
	for _, r := range records {
		line, err := j.log.encode(r)
		if err != nil {
			return err
		}
		j.opening = append(j.opening, line)
	}
	return own.compare(j.past.settings)
}

// Plays returns how many of the run's plays there are to rehearse.
func (j *Journal) Plays() int { return j.past.plays }

// Rehearsing reports whether this is the first pass. On a nil Journal it is false.
func (j *Journal) Rehearsing() bool { return j != nil && j.pass == rehearsal }

// Begin ends the rehearsal. From now on, records are written.
func (j *Journal) Begin() {
	j.pass = performance
	_ = j.log.writeLines(queued, j.opening...) // The log cannot have failed yet.
}

// Err returns the error that has kept a record from being written.
func (j *Journal) Err() error { return j.log.failure() }

// Close writes what is left. Its error includes that of [Journal.Err].
func (j *Journal) Close() error { return j.log.close() }

// note adds a record that nothing waits for. It may be called under any lock.
func (j *Journal) note(r *record) {
	if !j.Rehearsing() {
		_ = j.log.write(r, queued) // Err has the error.
	}
}

// noteContext adds what a record about a task with definition d needs before it.
func (j *Journal) noteContext(d *Definition) {
	if j.Rehearsing() {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if !j.defined[d.digest] && j.past.definitions[d.digest] == nil {
		j.defined[d.digest] = true
		j.note(&record{Kind: kindDefinition, Digest: d.digest, Definition: d})
	}
	// A resumed run has to mask what the tasks that it replays had learned.
	if learned := j.secrets.After(j.learned); len(learned) > 0 && j.log.seal != nil {
		j.learned += len(learned)
		r := &record{Kind: kindSecrets}
		for _, text := range learned {
			r.Secrets = append(r.Secrets, []byte(text))
		}
		j.note(r)
	}
}

func (j *Journal) secretsKnown() int { return len(j.secrets.After(0)) }

// Prompter returns ask for the questions of a play. It asks none that an earlier
// run or the rehearsal has had answered. Without a key, a private answer is not stored.
func (j *Journal) Prompter(play int, ask action.Prompter) action.Prompter {
	if ask == nil && !j.past.answered[play] {
		return nil
	}
	asked := map[string]int{}
	return func(ctx context.Context, question string, private bool) (string, error) {
		asked[question]++
		at := playKey{play, j.digest([]any{question, asked[question]})}
		if answer, known := j.past.answers[at]; known {
			return answer, nil
		}
		// A play asks before its hosts start, so no lock is needed.
		answer, known := j.answers[at]
		if !known {
			if ask == nil {
				return "", errors.New("there is nobody to ask")
			}
			var err error
			if answer, err = ask(ctx, question, private); err != nil {
				return "", err
			}
			j.answers[at] = answer
		}
		isSecret := private || j.secrets.Text(answer) != answer
		if (!isSecret || j.log.seal != nil) && utf8.ValidString(answer) {
			j.note(&record{Kind: kindAnswer, Play: play, Digest: at.name, Answer: &answer})
		}
		return answer, nil
	}
}

// BatchOf returns the number, from 1, of the batch in which a host has begun a play, or else 0.
func (j *Journal) BatchOf(play int, host string) int { return j.past.batches[play][host] }

// NoteBatch records that hosts begin a play together.
func (j *Journal) NoteBatch(play, batch int, hosts []string) {
	j.note(&record{Kind: kindBatch, Play: play, Batch: batch, Hosts: hosts})
}

// NoteDone records that a host has finished a play.
func (j *Journal) NoteDone(play int, host string) {
	j.note(&record{Kind: kindDone, Play: play, Host: host})
}

// NoteCleared records that hosts are back in the run, so that their failures count as dealt with.
func (j *Journal) NoteCleared(hosts []string) { j.note(&record{Kind: kindClear, Hosts: hosts}) }
