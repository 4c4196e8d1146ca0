package job_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/internal/run/job"
)

func statusOf(t *testing.T, conn connection.Connection, dir, id string) job.Status {
	t.Helper()
	j, err := job.Open(conn, dir, id)
	require.NoError(t, err)
	st, err := j.Status(t.Context())
	require.NoError(t, err)
	return st
}

// The files in testdata/formats were written by released versions, and never change.
func TestStoredJobFilesStayReadable(t *testing.T) {
	dir, err := filepath.Abs("../../../testdata/formats/jobs")
	require.NoError(t, err)
	conn, err := local.Dialer{}.Dial(t.Context())
	require.NoError(t, err)
	defer conn.Close()
	expectations := map[string]struct {
		changed, failed bool
		data            map[string]any
	}{
		"v1-command": {true, true, map[string]any{"rc": 3, "stdout": "one\né", "stderr": "oops", "cmd": "echo one; echo é; echo oops >&2; exit 3"}},
		"v1-json":    {true, false, map[string]any{"answer": 42, "given": "x"}},
		"v1-killed":  {true, true, map[string]any{"killed": true}},
		"v1-running": {false, true, map[string]any{"lost": true}},
	}
	stored, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, stored, len(expectations))
	for id, want := range expectations {
		st := statusOf(t, conn, dir, id)
		assert.Equal(t, []bool{true, want.changed, want.failed}, []bool{st.Finished, st.Changed, st.Failed}, id)
		assert.Subset(t, dataOf(st), want.data, id)
	}
}

// oneFile is a host that has the same answer for every job.
type oneFile struct {
	connection.Connection
	job.Host
	content string
	err     error
}

func (h oneFile) ReadJob(_ context.Context, dir, id string) (job.File, error) {
	return job.File{Path: dir + "/" + id, Content: []byte(h.content)}, h.err
}

func TestStatusOfOddJobFiles(t *testing.T) {
	const ended = `{"drover_job": 1, "max_output": 9, "ended": "exit", "rc": 0, `
	for _, tt := range []struct {
		host  oneFile
		msg   string
		takes time.Duration
	}{
		{oneFile{err: job.ErrMissing}, "^Could not find job file on remote: /jobs/j$", 2 * time.Second},
		{oneFile{content: "\n"}, "is empty$", 2 * time.Second},
		{oneFile{content: "{oops"}, "^Could not parse job output: ", 0},
		{oneFile{content: "[]"}, "^Could not parse job output: not an object", 0},
		{oneFile{content: `{"drover_job": 99}`}, "format version 99", 0},
		{oneFile{content: `{"drover_job": 1}`}, "does not say how the job ended", 0},
		{oneFile{content: ended + `"stdout_hex": "6"}`}, "^Could not parse job output: ", 0},
		{oneFile{content: ended + `"stdout_hex": "61", "stdout_size": 2}`}, "its output is lost", 0},
		{oneFile{content: ended + `"stderr_size": -1}`}, "its output is lost", 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			st := statusOf(t, tt.host, "/jobs", "j")
			assert.True(t, st.Failed, tt.msg)
			assert.Regexp(t, tt.msg, st.Msg)
			assert.Equal(t, tt.host.err != nil, st.Missing, tt.msg)
			assert.Equal(t, tt.takes, time.Since(start), tt.msg)
			assert.Subset(t, dataOf(st), map[string]any{
				"ansible_job_id": "j", "started": true, "finished": true, "results_file": "/jobs/j", "stdout": "", "stderr": "",
			})
		})
	}
}

func TestAnsiblesJobFilesAreRead(t *testing.T) {
	assert.False(t, statusOf(t, oneFile{content: `{"started": 1, "finished": 0}`}, "/jobs", "j").Finished)
	st := statusOf(t, oneFile{content: `{"changed": true, "msg": "hello"}`}, "/jobs", "j")
	assert.Equal(t, []any{true, true, false, "hello"}, []any{st.Finished, st.Changed, st.Failed, dataOf(st)["msg"]})
}

func TestALostLinkIsNotAFailedJob(t *testing.T) {
	_, err := job.New(oneFile{err: connection.ErrUnreachable}, "/jobs").Status(t.Context())
	assert.ErrorIs(t, err, connection.ErrUnreachable)
}

func TestAnIDIsNoPath(t *testing.T) {
	for _, id := range []string{"", ".", "..", "../.ssh/id_rsa", `a\b`, "a\x00"} {
		_, err := job.Open(nil, "/jobs", id)
		assert.ErrorContains(t, err, "is not a job id", "%q", id)
	}
}

// garbling is a host whose shell answers everything with the same text.
type garbling string

func (garbling) Close() error { return nil }

func (g garbling) Exec(_ context.Context, cmd *connection.Cmd) (connection.Exit, error) {
	_, err := io.WriteString(cmd.Stdout, string(g))
	return connection.Exit{}, err
}

func TestALaunchThatIsNotConfirmedFails(t *testing.T) {
	for answer, want := range map[garbling]string{"": "no valid JSON", "Welcome!": "no valid JSON", "{}": "no job id"} {
		_, err := job.New(answer, "/jobs").Start(t.Context(), job.Spec{})
		assert.ErrorContains(t, err, want)
	}
}
