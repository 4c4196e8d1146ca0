package job

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/drover/drover/internal/python/printed"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/internal/value/pytext"
	"github.com/drover/drover/result"
)

// formatVersion is the value of a job file's drover_job key.
const formatVersion = 1

// The ways that a job ends.
const (
	Exited   = "exit"
	TimedOut = "timeout"
	Killed   = "killed"
	// nothing means that the action had no command to run.
	nothing = "nothing"
)

// header is what the controller knows of a job at its launch.
type header struct {
	Version      int             `json:"drover_job"`
	ID           string          `json:"ansible_job_id"`
	Limit        float64         `json:"limit"`
	MaxOutput    int             `json:"max_output"`
	Excess       printed.Excess  `json:"excess,omitempty"`
	JSON         bool            `json:"json,omitempty"`
	KeepNewlines bool            `json:"keep_newlines,omitempty"`
	Data         json.RawMessage `json:"data,omitempty"`
}

// Ending is what the target adds when the job is over. Output is in hexadecimal
// because that is the one lossless encoding that POSIX tools can write.
type Ending struct {
	Ended  string `json:"ended"`
	RC     int    `json:"rc"`
	Start  int64  `json:"start"`
	End    int64  `json:"end"`
	Stdout string `json:"stdout_hex"`
	Stderr string `json:"stderr_hex"`
}

// opening returns the start of every state of the job's file: an object without its closing brace.
func (s Spec) opening(id string) string {
	h := header{
		Version: formatVersion, ID: id, Limit: s.Limit.Seconds(),
		MaxOutput: s.MaxOutput, Excess: s.Excess, JSON: s.JSON, KeepNewlines: s.KeepNewlines,
	}
	if len(s.Data) > 0 {
		h.Data, _ = json.Marshal(value.Plain(value.Of(s.Data))) // plain values always encode
	}
	text, _ := json.Marshal(h)
	return strings.TrimSuffix(string(text), "}")
}

// Running returns the file of a job that has started. Fake hosts use it.
func (s Spec) Running(id string) []byte {
	return []byte(s.opening(id) + `,"started":true,"finished":false}`)
}

// Finished returns the file of a job that is over. Fake hosts use it.
func (s Spec) Finished(id string, e Ending) []byte {
	if len(s.Cmd.Argv) == 0 {
		e.Ended = nothing
	}
	text, _ := json.Marshal(e)
	return []byte(s.opening(id) + "," + string(text[1:]))
}

func parseObject(content []byte) (*value.Dict, error) {
	parsed, err := pytext.FromJSON(content)
	if err != nil {
		return nil, fmt.Errorf("%w in %s", err, printed.Excerpt(content))
	}
	object, ok := parsed.(*value.Dict)
	if !ok {
		return nil, errors.New("not an object: " + printed.Excerpt(content))
	}
	return object, nil
}

// interpret reads a job file, ours or Ansible's.
func interpret(file File) Status {
	// Tried first, so that long output is read only once.
	var own record
	ownErr := json.Unmarshal(file.Content, &own)
	if ownErr == nil && own.Version == formatVersion && own.Ended != "" {
		return own.conclude()
	}
	object, err := parseObject(file.Content)
	if err != nil {
		return failed("Could not parse job output: " + err.Error())
	}
	_, started := object.Get("started")
	finished, _ := object.Get("finished")
	version, ours := object.Get("drover_job")
	switch {
	case ours && version != formatVersion:
		return failed(fmt.Sprintf("the job file has format version %v, which needs a later version of drover", version))
	case started && !jinja.Truthy(finished) && file.Gone:
		st := failed("the job is lost: its process is gone and it left no result")
		st.Data = value.NewDict("lost", true)
		return st
	case started && !jinja.Truthy(finished):
		return Status{}
	case !ours:
		return Status{Finished: true, Outcome: printed.Outcome(object)}
	}
	return failed("Could not parse job output: " + cmp.Or(ownErr, errors.New("it does not say how the job ended")).Error())
}

// record is the file of a job that ended.
type record struct {
	header
	Ending
	Stdout hexBytes `json:"stdout_hex"`
	Stderr hexBytes `json:"stderr_hex"`
	// StdoutSize and StderrSize are how much the job wrote, or -1 if the target could not tell.
	StdoutSize int `json:"stdout_size"`
	StderrSize int `json:"stderr_size"`
}

type hexBytes []byte

func (b *hexBytes) UnmarshalText(text []byte) (err error) {
	*b, err = hex.AppendDecode(nil, text)
	return err
}

// limit returns the limit that the job was started with.
func (h header) limit() printed.Limit {
	// A file may leave out the consequence. Then this size was the default, and any other the program's choice.
	const impliedDefault = 16 << 20
	switch {
	case h.Excess != "":
		return printed.Limit{Max: h.MaxOutput, Excess: h.Excess}
	case h.MaxOutput == impliedDefault || h.JSON:
		return printed.Limit{Max: h.MaxOutput, Excess: printed.Fail}
	}
	return printed.Limit{Max: h.MaxOutput, Excess: printed.Warn}
}

// conclude builds the job's result.
func (r *record) conclude() Status {
	data, _ := parseObject(r.Data)
	data = data.Clone()
	if r.Ended == nothing {
		return Status{Finished: true, Outcome: printed.Outcome(data)}
	}
	if err := r.checkWhole(); err != nil {
		st := failed(err.Error())
		st.Changed = true
		st.Err = err
		return st
	}
	out := r.outcome()
	data.Update(out.Data.(*value.Dict))
	out.Data = data
	return Status{Finished: true, Outcome: out}
}

// checkWhole refuses output that was cut although it had to be whole.
func (r *record) checkWhole() error {
	short := func(kept hexBytes, size int) bool { return size < 0 || len(kept) < min(size, r.MaxOutput+1) }
	switch limit := r.limit(); {
	case short(r.Stdout, r.StdoutSize), short(r.Stderr, r.StderrSize):
		return fmt.Errorf("the job ended with status %d, but its output is lost: the target's wc, head, od or tr failed", r.RC)
	case limit.Excess != printed.Fail || limit.Max <= 0:
	case len(r.Stdout) > limit.Max:
		return printed.TooLong("the job's stdout", limit.Max)
	case len(r.Stderr) > limit.Max:
		return printed.TooLong("the job's stderr", limit.Max)
	}
	return nil
}

func (r *record) outcome() result.Outcome {
	if r.JSON && r.Ended == Exited {
		return withExitStatus(withStderr(printed.Result(r.Stdout, r.Stderr, r.RC), r.Stderr), r.RC)
	}
	run := printed.Command{
		RC: r.RC, Stdout: string(r.Stdout), Stderr: string(r.Stderr), Start: time.Unix(r.Start, 0), End: time.Unix(r.End, 0),
		KeepNewlines: r.KeepNewlines, Limit: r.limit(),
	}
	out := run.Outcome()
	switch r.Ended {
	case TimedOut:
		out.Failed = true
		out.Msg = fmt.Sprintf("Timeout exceeded: the job was killed after its limit of %v seconds", r.Limit)
	case Killed:
		out.Failed = true
		out.Msg = "the job was killed"
		out.Data.(*value.Dict).Set("killed", true)
	}
	return out
}

// withStderr gives a JSON result what its program wrote to stderr, as Ansible does for a job, unless it reports one of its own.
func withStderr(out result.Outcome, stderr []byte) result.Outcome {
	data := out.Data.(*value.Dict)
	if _, own := data.Get("stderr"); !own && len(stderr) > 0 {
		data.Set("stderr", string(stderr))
	}
	return out
}

// withExitStatus fails a JSON result whose program did not exit with 0.
func withExitStatus(out result.Outcome, rc int) result.Outcome {
	// A module that reports its own failure exits with 1, which adds nothing to its result.
	if rc == 0 || rc == 1 && out.Failed {
		return out
	}
	data := out.Data.(*value.Dict)
	if own, _ := data.Get("rc"); own == nil || own == 0 {
		data.Set("rc", rc)
	}
	if !out.Failed {
		out.Failed = true
		out.Msg = fmt.Sprintf("the job exited with status %d", rc)
		if said, _ := data.Get("msg"); said != nil && said != "" {
			out.Msg += ": " + decode.Text(said)
		}
	}
	return out
}
