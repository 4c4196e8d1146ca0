package job

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/drover/drover/internal/jinja"
	"github.com/drover/drover/internal/module"
	"github.com/drover/drover/internal/value"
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
	h := header{Version: formatVersion, ID: id, Limit: s.Limit.Seconds(), MaxOutput: s.MaxOutput, JSON: s.JSON, KeepNewlines: s.KeepNewlines}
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
	parsed, err := jinja.FromJSON(content)
	if err != nil {
		return nil, fmt.Errorf("%w in %s", err, module.Excerpt(content))
	}
	object, ok := parsed.(*value.Dict)
	if !ok {
		return nil, errors.New("not an object: " + module.Excerpt(content))
	}
	return object, nil
}

// interpret reads a job file, ours or Ansible's.
func interpret(file File) Status {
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
		return Status{Finished: true, Outcome: module.Outcome(object)}
	}
	out, err := conclude(file.Content)
	if err != nil {
		return failed("Could not parse job output: " + err.Error())
	}
	return Status{Finished: true, Outcome: out}
}

// conclude builds the result of a job that ended.
func conclude(content []byte) (result.Outcome, error) {
	var record struct {
		header
		Ending
	}
	if err := json.Unmarshal(content, &record); err != nil {
		return result.Outcome{}, err
	}
	stdout, errOut := hex.DecodeString(record.Stdout)
	stderr, errErr := hex.DecodeString(record.Stderr)
	if err := errors.Join(errOut, errErr); err != nil {
		return result.Outcome{}, err
	}
	data, _ := parseObject(record.Data)
	if record.Ended == nothing {
		return module.Outcome(data.Clone()), nil
	}
	out := record.outcome(record.Ending, stdout, stderr)
	merged := data.Clone()
	merged.Update(out.Data.(*value.Dict))
	out.Data = merged
	return out, nil
}

func (h header) outcome(e Ending, stdout, stderr []byte) result.Outcome {
	if h.JSON && e.Ended == Exited {
		return module.Result(stdout, stderr, e.RC)
	}
	run := module.Command{
		RC: e.RC, Stdout: stdout, Stderr: stderr, Start: time.Unix(e.Start, 0), End: time.Unix(e.End, 0),
		KeepNewlines: h.KeepNewlines, MaxOutput: h.MaxOutput,
	}
	out := run.Outcome()
	switch e.Ended {
	case TimedOut:
		out.Failed, out.Msg = true, fmt.Sprintf("Timeout exceeded: the job was killed after its limit of %v seconds", h.Limit)
	case Killed:
		out.Failed, out.Msg = true, "the job was killed"
		out.Data.(*value.Dict).Set("killed", true)
	}
	return out
}
