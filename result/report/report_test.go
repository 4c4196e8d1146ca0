package report_test

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"flag"
	"log/slog"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/result"
	"github.com/drover/drover/result/report"
)

var update = flag.Bool("update", false, "rewrite the expected reports")

// storedRun was written by format version 1, and never changes.
const storedRun = "../../testdata/formats/run-v1.jsonl"

func read(t *testing.T, log string) (events []result.Event) {
	t.Helper()
	for e, err := range report.ReadJSONLines(strings.NewReader(log)) {
		require.NoError(t, err)
		events = append(events, e)
	}
	return events
}

func stored(t *testing.T) (string, []result.Event) {
	log, err := os.ReadFile(storedRun)
	require.NoError(t, err)
	return string(log), read(t, string(log))
}

func feed(t *testing.T, h result.Handler, events ...result.Event) {
	t.Helper()
	for _, e := range events {
		require.NoError(t, h.Handle(t.Context(), e))
	}
}

// handlers returns each kind of report, writing to out.
func handlers(out *bytes.Buffer) map[string]result.Handler {
	return map[string]result.Handler{
		"console.txt":  &report.Console{Out: out},
		"verbose.txt":  &report.Console{Out: out, Verbosity: 2, Live: true, Slowest: 2},
		"progress.txt": &report.Progress{Out: out},
		"plan.txt":     &report.Plan{Out: out},
		"junit.xml":    &report.JUnit{Out: out},
		"slog.txt":     &report.Slog{Logger: slog.New(slog.NewTextHandler(out, &slog.HandlerOptions{Level: slog.LevelDebug}))},
	}
}

func TestStoredRunReplaysIntoEveryReport(t *testing.T) {
	_, events := stored(t)
	var out bytes.Buffer
	for name, h := range handlers(&out) {
		out.Reset()
		synctest.Test(t, func(t *testing.T) { feed(t, h, events...) })
		if *update {
			require.NoError(t, os.WriteFile("testdata/"+name, out.Bytes(), 0o644))
		}
		want, err := os.ReadFile("testdata/" + name)
		require.NoError(t, err)
		assert.Equal(t, string(want), out.String(), name)
	}
}

func TestStoredRunOpensWhole(t *testing.T) {
	log, events := stored(t)
	var out bytes.Buffer
	feed(t, &report.JSONLines{Out: &out}, events...)
	want, got := strings.Split(strings.TrimSpace(log), "\n"), strings.Split(strings.TrimSpace(out.String()), "\n")
	require.Len(t, got, len(want))
	for i := range want {
		assert.JSONEq(t, want[i], got[i])
	}
	for _, name := range strings.Fields(`play_start task_start output item_result retry async_poll async_done file_diff notified
		included warning task_result host_done recap`) {
		assert.Contains(t, log, `"type":"`+name+`"`)
	}
}

func TestLogKeepsTypes(t *testing.T) {
	sent := []result.Event{
		&result.TaskResult{Report: result.Report{Status: result.OK, Data: map[string]any{
			"int": 1 << 60, "float": 0.5, "nested": map[string]any{"list": []any{1, "\x1b\u0085\u202e", nil, true}},
		}}},
		&result.Output{Stream: result.Stdout, Data: []byte{0, 0xff}},
	}
	var out bytes.Buffer
	feed(t, &report.JSONLines{Out: &out}, sent...)
	assert.Equal(t, sent, read(t, out.String()))
}

func TestDamagedLog(t *testing.T) {
	const good = `{"version":1,"type":"warning","event":{"msg":"x"}}`
	assert.Len(t, read(t, "\ufeff"+good+"\r\n\n"+`{"version":1,"type":"later","event":{}}`+"\n"+good), 2)
	for bad, want := range map[string]string{good[:20]: "line 2", `{"version":2}`: "line 2: format version 2"} {
		var errs []error
		for _, err := range report.ReadJSONLines(strings.NewReader(good + "\n" + bad + "\n" + good)) {
			errs = append(errs, err)
		}
		require.Len(t, errs, 2)
		assert.ErrorContains(t, errs[1], want)
	}
}

func TestHostsTextStaysText(t *testing.T) {
	const evil = "\x1b[2J\a\r\x00\xff\u009b\u202e\uffff]]></x>\nok: [forged]"
	o := result.Origin{Host: evil, Delegate: evil, Task: result.TaskInfo{ID: 1, Name: evil, Action: evil, Play: evil, Position: evil}}
	r := result.Report{Status: result.Failed, Msg: evil, Data: map[string]any{evil: evil, "stderr": evil}, Prediction: &result.Prediction{
		Commands: []result.Command{{Line: evil, Args: []string{evil}, Interpreter: evil, Dir: evil}},
		Question: evil, Become: evil, Notifies: []string{evil}, DependsOn: []string{evil},
	}}
	events := []result.Event{
		&result.PlayStart{Name: evil}, &result.TaskStart{Origin: o}, &result.Output{Origin: o, Stream: result.Stdout, Data: []byte(evil)},
		&result.FileDiff{Origin: o, Diff: result.Diff{BeforeName: evil, Before: evil, Note: "x" + evil}},
		&result.ItemResult{Origin: o, Report: r, Label: evil}, &result.Retry{Origin: o, Report: r},
		&result.AsyncPoll{Origin: o, JobID: evil}, &result.AsyncDone{Origin: o, JobID: evil},
		&result.Notified{Origin: o, Handler: evil}, &result.Included{Origin: o, Name: evil, Label: evil},
		&result.Warning{Origin: o, Msg: evil}, &result.TaskResult{Origin: o, Report: r},
		&result.Recap{Hosts: map[string]result.Counts{evil: {}}, Stats: map[string]map[string]any{evil: r.Data}},
	}
	var out bytes.Buffer
	all := handlers(&out)
	all["json"] = &report.JSONLines{Out: &out}
	for name, h := range all {
		out.Reset()
		feed(t, h, events...)
		text := out.String()
		assert.True(t, utf8.ValidString(text), name)
		assert.False(t, strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsGraphic(r) }), "%s: %q", name, text)
		assert.NotContains(t, text, "\nok: [forged]", name)
		if name == "junit.xml" {
			assert.NoError(t, xml.Unmarshal(out.Bytes(), new(struct{})))
		}
	}
}

func TestJUnitCasesHaveUniqueNames(t *testing.T) {
	ran := func(host, name string) result.Event {
		return &result.TaskResult{Origin: result.Origin{Host: host, Task: result.TaskInfo{Name: name}}}
	}
	var out bytes.Buffer
	junit := &report.JUnit{Out: &out}
	for range 2 { // A second run starts anew.
		out.Reset()
		feed(t, junit,
			&result.PlayStart{Name: "p"}, ran("a", "x"), ran("b", "x"), ran("a", "x"), ran("a", "x (3)"),
			&result.PlayStart{Name: "p"}, ran("a", "x"), ran("a", "x (2)"), ran("b", "x"), ran("controller", "run"),
			&result.Recap{Aborted: "stopped"})
		var doc struct {
			Cases []struct {
				Host string `xml:"classname,attr"`
				Name string `xml:"name,attr"`
			} `xml:"testsuite>testcase"`
		}
		require.NoError(t, xml.Unmarshal(out.Bytes(), &doc))
		var got []string
		for _, c := range doc.Cases {
			got = append(got, c.Host+": "+c.Name)
		}
		assert.Equal(t, []string{
			"a: x", "b: x", "a: x (2)", "a: x (3)", "a: x (4)", "a: x (2) (2)", "b: x (2)", "controller: run", "controller: run (2)",
		}, got)
	}
}

func TestLongTextIsPrintedWhole(t *testing.T) {
	// The characters have several lengths, so that some lie across any fixed boundary.
	long := strings.Repeat("a\"é€😀\u009b", 40000)
	data := map[string]any{"stdout": long, "nested": map[string]any{"list": []any{"x"}}, "empty": ""}
	for _, verbosity := range []int{1, 3} {
		var out bytes.Buffer
		feed(t, &report.Console{Out: &out, Verbosity: verbosity}, &result.TaskResult{Report: result.Report{Status: result.OK, Data: data}})
		_, printed, _ := strings.Cut(out.String(), " => ")
		var got map[string]any
		require.NoError(t, json.Unmarshal([]byte(printed), &got))
		assert.True(t, assert.ObjectsAreEqual(data, got))
		assert.NotContains(t, printed, "\u009b")
	}
}

func TestColorOnlyWhenAsked(t *testing.T) {
	changed := &result.TaskResult{Origin: result.Origin{Host: "h"}, Report: result.Report{Status: result.Changed}}
	for color, want := range map[report.Color]string{report.AutoColor: "changed: [h]\n", report.AlwaysColor: "\x1b[0;33mchanged: [h]\x1b[0m\n"} {
		var out bytes.Buffer
		feed(t, &report.Console{Out: &out, Color: color}, changed)
		assert.Equal(t, want, out.String())
	}
}

func TestProgressCatchesUpWhileNothingHappens(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out bytes.Buffer
		p, start := &report.Progress{Out: &out}, &result.TaskStart{Origin: result.Origin{Task: result.TaskInfo{Name: "slow"}}}
		feed(t, p, &result.PlayStart{Name: "p", Hosts: []string{"a", "b"}}, start, start)
		time.Sleep(time.Minute)
		feed(t, p, &result.Recap{Unfinished: []string{"a", "b"}})
		assert.Equal(t, "p: 0/2 done, 0 failed, 0 running, 0 changes\np: 0/2 done, 0 failed, 2 running, 0 changes | slow\n"+
			"finished after 1m0s: 2 hosts, 2 unfinished\n", out.String())
	})
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("disk full") }

func TestWriteErrorsAreReturned(t *testing.T) {
	for _, h := range []result.Handler{
		&report.Console{Out: fullDisk{}}, &report.Progress{Out: fullDisk{}}, &report.JSONLines{Out: fullDisk{}}, &report.JUnit{Out: fullDisk{}},
	} {
		assert.ErrorContains(t, h.Handle(t.Context(), &result.Recap{}), "disk full", "%T", h)
	}
}

func TestDebugOfAnItemShowsOnlyTheItem(t *testing.T) {
	var out bytes.Buffer
	e := &result.ItemResult{Label: "a"}
	e.Task.Action, e.Status, e.Show = "debug", result.OK, true
	e.Data = map[string]any{"item": "a", "ansible_loop_var": "item"}
	feed(t, &report.Console{Out: &out}, e)
	assert.Contains(t, out.String(), "=> {\n    \"item\": \"a\"\n}\n")
}

func TestConsoleShowsAFailureThatHasNoData(t *testing.T) {
	var out bytes.Buffer
	console := &report.Console{Out: &out}
	failure := &result.TaskResult{Origin: result.Origin{Host: "web"}, Report: result.Report{Status: result.Failed, Msg: "boom"}}
	require.NoError(t, console.Handle(t.Context(), failure))
	assert.Equal(t, `fatal: [web]: FAILED! => {"msg": "boom"}`+"\n", out.String())
}
