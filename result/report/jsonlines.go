package report

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"reflect"

	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// logVersion changes only if a later format cannot be read as this one.
const logVersion = 1

// eventTypes gives each event its name in a log. The names are stored data: never change one.
var eventTypes = map[string]reflect.Type{
	"play_start":  reflect.TypeFor[result.PlayStart](),
	"task_start":  reflect.TypeFor[result.TaskStart](),
	"output":      reflect.TypeFor[result.Output](),
	"item_result": reflect.TypeFor[result.ItemResult](),
	"retry":       reflect.TypeFor[result.Retry](),
	"async_poll":  reflect.TypeFor[result.AsyncPoll](),
	"async_done":  reflect.TypeFor[result.AsyncDone](),
	"file_diff":   reflect.TypeFor[result.FileDiff](),
	"notified":    reflect.TypeFor[result.Notified](),
	"included":    reflect.TypeFor[result.Included](),
	"warning":     reflect.TypeFor[result.Warning](),
	"task_result": reflect.TypeFor[result.TaskResult](),
	"host_done":   reflect.TypeFor[result.HostDone](),
	"recap":       reflect.TypeFor[result.Recap](),
}

func typeName(e result.Event) string {
	for name, t := range eventTypes {
		if t == reflect.TypeOf(e).Elem() {
			return name
		}
	}
	return ""
}

type record[E any] struct {
	Version int    `json:"version"`
	Type    string `json:"type"`
	Event   E      `json:"event"`
}

// JSONLines writes each event at once as a line of JSON, which [ReadJSONLines] reads back:
//
//	{"version":1,"type":"task_result","event":{...}}
//
// Live output is in base64. Elsewhere, bytes that are not UTF-8 become U+FFFD.
type JSONLines struct {
	// Out takes the lines. Nil means standard output.
	Out io.Writer
}

// Handle implements [result.Handler].
func (j *JSONLines) Handle(_ context.Context, e result.Event) error {
	if recap, ok := e.(*result.Recap); ok {
		e = withoutEmptyLists(*recap)
	}
	out := inertLine{cmp.Or[io.Writer](j.Out, os.Stdout)}
	return json.NewEncoder(out).Encode(record[result.Event]{logVersion, typeName(e), e})
}

// inertLine escapes a line of JSON, which an Encoder gives it in one write. It copies
// only a line that needs it, since one may hold a command's long output.
type inertLine struct{ out io.Writer }

func (w inertLine) Write(text []byte) (int, error) {
	if !bytes.ContainsFunc(text, func(r rune) bool { return acts(r, "\n") }) {
		return w.out.Write(text)
	}
	_, err := io.WriteString(w.out, inert(string(text), "\n"))
	return len(text), err
}

func withoutEmptyLists(recap result.Recap) *result.Recap {
	for _, list := range hostLists(&recap) {
		if len(*list) == 0 {
			*list = nil
		}
	}
	return &recap
}

func hostLists(recap *result.Recap) []*[]string {
	return []*[]string{&recap.Failed, &recap.Unreachable, &recap.Unfinished}
}

// ReadJSONLines yields the events that [JSONLines] wrote, so that a stored run
// can be given to any handler. It passes over event types that it does not know,
// and stops at the first error, which names the line.
func ReadJSONLines(r io.Reader) iter.Seq2[result.Event, error] {
	return func(yield func(result.Event, error) bool) {
		lines := bufio.NewReader(r)
		for n := 1; ; n++ {
			text, readErr := lines.ReadBytes('\n')
			e, err := decodeEvent(bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\ufeff"))))
			if readErr != nil && !errors.Is(readErr, io.EOF) {
				err = readErr
			}
			if err != nil {
				yield(nil, fmt.Errorf("event log, line %d: %w", n, err))
				return
			}
			if e != nil && !yield(e, nil) || readErr != nil {
				return
			}
		}
	}
}

func decodeEvent(text []byte) (result.Event, error) {
	if len(text) == 0 {
		return nil, nil
	}
	var r record[json.RawMessage]
	if err := json.Unmarshal(text, &r); err != nil {
		return nil, err
	}
	if r.Version != logVersion {
		return nil, fmt.Errorf("format version %d is not one that this version of drover reads", r.Version)
	}
	t, known := eventTypes[r.Type]
	if !known {
		return nil, nil
	}
	e := reflect.New(t).Interface().(result.Event)
	dec := json.NewDecoder(bytes.NewReader(r.Event))
	dec.UseNumber()
	if err := dec.Decode(e); err != nil {
		return nil, err
	}
	restoreNumbers(e)
	if recap, ok := e.(*result.Recap); ok {
		// A log leaves out an empty list, and Only would take nil for every host.
		for _, list := range hostLists(recap) {
			*list = append([]string{}, *list...)
		}
	}
	return e, nil
}

// restoreNumbers gives whole numbers in data back as the ints that they were.
func restoreNumbers(e result.Event) {
	restore := func(data map[string]any) {
		for k, v := range data {
			data[k] = value.Plain(value.Of(v))
		}
	}
	switch e := e.(type) {
	case *result.TaskResult:
		restore(e.Data)
	case *result.ItemResult:
		restore(e.Data)
	case *result.Retry:
		restore(e.Data)
	case *result.Recap:
		for _, stats := range e.Stats {
			restore(stats)
		}
	}
}
