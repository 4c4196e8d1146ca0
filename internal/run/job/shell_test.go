package job_test

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/internal/python/printed"
	"github.com/drover/drover/internal/run/job"
	"github.com/drover/drover/internal/value"
)

// A target is a real shell with an empty folder, which its commands and jobs have in $D.
// The folder of job files, $D/jobs, does not exist at first.
type target struct {
	*testing.T
	conn connection.Binding
	dir  string
}

// onEachTarget runs test locally, and in integration tests on BusyBox and through sudo.
func onEachTarget(t *testing.T, test func(*target)) {
	t.Parallel()
	run := func(t *testing.T, way connection.Target, parent string) {
		t.Parallel()
		var pool connection.Pool
		t.Cleanup(func() { assert.NoError(t, pool.Close()) })
		h := &target{T: t, conn: pool.Bind(way), dir: parent + "/it's here"}
		h.sh(`mkdir "$D"`)
		test(h)
	}
	t.Run("local", func(t *testing.T) { run(t, connection.Target{Dialer: local.Dialer{}}, t.TempDir()) })
	t.Run("busybox", func(t *testing.T) {
		run(t, connection.Target{Dialer: testenv.SSHD(t, testenv.Options{BusyBox: true}).Dialer()}, "/tmp")
	})
	t.Run("sudo", func(t *testing.T) {
		server := testenv.SSHD(t, testenv.Options{
			Users: []testenv.User{{Name: "ops", Password: "right"}, {Name: "app"}},
			Setup: `printf 'Defaults !fqdn\nops ALL=(ALL) ALL\n' >/etc/sudoers; echo "127.0.0.1 localhost $(uname -n)" >/etc/hosts`,
		})
		dialer := server.Dialer()
		dialer.User = "ops"
		run(t, connection.Target{Dialer: dialer, Become: &connection.Become{User: "app", Password: "right"}}, server.Dir+"/app")
	})
}

func (h *target) command(text string) connection.Cmd {
	return connection.Cmd{Argv: []string{"/bin/sh", "-c", text}, Env: map[string]string{"D": h.dir}}
}

// sh returns the output of shell text that must succeed.
func (h *target) sh(text string) string {
	h.Helper()
	out, err := remote.Run(h.Context(), h.conn, h.command(text))
	require.NoError(h, cmp.Or(err, out.Err()), text)
	return string(out.Stdout)
}

func (h *target) spec(text string) job.Spec {
	return job.Spec{Detached: action.Detached{Cmd: h.command(text)}, Limit: time.Minute, MaxOutput: 1 << 20, Excess: printed.Fail}
}

func (h *target) start(spec job.Spec) *job.Job {
	h.Helper()
	j := job.New(h.conn, h.dir+"/jobs")
	out, err := j.Start(h.Context(), spec)
	require.NoError(h, err)
	// A test that fails must leave no process behind. One that passed may have removed the file.
	h.Cleanup(func() { _ = j.Kill(context.WithoutCancel(h.Context())) })
	require.Equal(h, map[string]any{
		"ansible_job_id": j.ID, "results_file": path.Join(h.dir, "jobs", j.ID), "started": true, "finished": false,
	}, out.Data)
	return j
}

// await returns the job's status once it has finished.
func (h *target) await(j *job.Job) job.Status {
	h.Helper()
	ctx, cancel := context.WithTimeout(h.Context(), time.Minute)
	defer cancel()
	for {
		st, err := j.Status(ctx)
		require.NoError(h, err)
		if st.Finished {
			return st
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func dataOf(st job.Status) map[string]any { return value.Map(st.Data.(*value.Dict)) }

func TestAJobOutlivesTheLoginAndEndsAsOnePrivateFile(t *testing.T) {
	onEachTarget(t, func(h *target) {
		j := h.start(h.spec(`until [ -e "$D/go" ]; do sleep 0.1; done; printf 'a\n"\\ \303\251\n'; umask >&2; exit 3`))
		st, err := j.Status(h.Context())
		require.NoError(h, err)
		assert.False(h, st.Finished)

		require.NoError(h, h.conn.Reset(h.Context()))
		h.sh(`touch "$D/go"`)
		st = h.await(j)
		assert.True(h, st.Failed)
		assert.Subset(h, dataOf(st), map[string]any{"rc": 3, "stdout": "a\n\"\\ é", "stderr": strings.TrimSpace(h.sh("umask"))})
		assert.Equal(h, j.ID+"\n700\n600\n", h.sh(`cd "$D/jobs" && ls -A && stat -c %a . *`))

		require.NoError(h, j.Kill(h.Context()))
		assert.Equal(h, st, h.await(j), "a finished job is left as it is")
		_, err = j.Remove(h.Context())
		require.NoError(h, err)
		assert.Empty(h, h.sh(`ls -A "$D/jobs"`))
		_, err = j.Locate(h.Context())
		assert.ErrorIs(h, err, job.ErrMissing)
	})
}

func TestAJobGetsItsInputFolderAndVariablesWhole(t *testing.T) {
	var input []byte
	for i := range 100_000 {
		input = append(input, byte(i))
	}
	onEachTarget(t, func(h *target) {
		spec := h.spec(`/bin/cat; printf '%s|' "$PWD" "$PATH" "$_file" >&2; echo >&2`)
		spec.Cmd.Stdin = strings.NewReader(string(input))
		spec.Cmd.Dir = h.dir
		spec.Cmd.Env = map[string]string{"PATH": "/nowhere", "_file": "$(exit 1)", "IFS": "/"}
		spec.KeepNewlines = true
		data := dataOf(h.await(h.start(spec)))
		assert.Equal(h, h.dir+"|/nowhere|$(exit 1)|\n", data["stderr"])
		assert.True(h, data["stdout"] == string(input), "every byte comes back")
	})
}

func TestOutputAtAndPastTheLimit(t *testing.T) {
	onEachTarget(t, func(h *target) {
		run := func(size int, excess printed.Excess) job.Status {
			spec := h.spec("printf " + strings.Repeat("x", size))
			spec.MaxOutput = 10
			spec.Excess = excess
			return h.await(h.start(spec))
		}
		assert.Equal(h, "xxxxxxxxxx", dataOf(run(10, printed.Fail))["stdout"])
		assert.ErrorContains(h, run(11, printed.Fail).Err, "longer than the limit of 10 bytes")
		cut := run(11, printed.Warn)
		assert.Subset(h, dataOf(cut), map[string]any{"stdout": "xxxxxxxxxx", "stdout_truncated": true})
		assert.Len(h, cut.Warnings, 1)
	})
}

func TestAJobCanPrintItsResult(t *testing.T) {
	onEachTarget(t, func(h *target) {
		for status, msg := range map[int]string{0: "", 5: "the job exited with status 5"} {
			spec := h.spec(fmt.Sprintf(`echo '{"changed": true, "answer": 42}'; exit %d`, status))
			spec.JSON = true
			spec.Data = map[string]any{"given": "it's"}
			st := h.await(h.start(spec))
			assert.Equal(h, []any{true, status != 0, msg}, []any{st.Changed, st.Failed, st.Msg})
			assert.Subset(h, dataOf(st), map[string]any{"answer": 42, "given": "it's"})
		}

		nothing := h.spec("")
		nothing.Cmd = connection.Cmd{}
		nothing.Data = map[string]any{"skipped": true}
		assert.True(h, h.await(h.start(nothing)).Skipped)
	})
}

const (
	// stubborn leaves a child that ignores TERM, and its id in $D/pid.
	stubborn     = `(trap '' TERM; exec sleep 300) & echo $! >"$D/pid"; wait`
	stubbornGone = `pid=$(cat "$D/pid"); ! kill -0 $pid || grep -q ') Z ' /proc/$pid/stat`
)

func TestKillEndsAllThatTheJobStarted(t *testing.T) {
	onEachTarget(t, func(h *target) {
		j := h.start(h.spec(stubborn))
		h.sh(`until [ -s "$D/pid" ]; do sleep 0.1; done`)
		require.NoError(h, j.Kill(h.Context()))
		h.sh(stubbornGone)
		st := h.await(j)
		assert.Equal(h, []any{true, true}, []any{st.Failed, dataOf(st)["killed"]})
	})
}

func TestTheTargetEndsAJobPastItsLimit(t *testing.T) {
	onEachTarget(t, func(h *target) {
		spec := h.spec(stubborn)
		spec.Limit = time.Millisecond
		assert.Contains(h, h.await(h.start(spec)).Msg, "Timeout exceeded")
		h.sh(stubbornGone)
	})
}

func TestAJobWhoseProcessIsGoneIsLost(t *testing.T) {
	onEachTarget(t, func(h *target) {
		j := h.start(h.spec("sleep 300"))
		h.sh(`kill -KILL -$(sed 's/.*"pid"://; s/}//' "$D"/jobs/*)`)
		st := h.await(j)
		assert.Equal(h, []any{true, true}, []any{st.Failed, dataOf(st)["lost"]})
	})
}

func TestAFolderThatCannotBeMadeFailsTheLaunch(t *testing.T) {
	onEachTarget(t, func(h *target) {
		h.sh(`touch "$D/file"`)
		_, err := job.New(h.conn, h.dir+"/file/jobs").Start(h.Context(), h.spec(`touch "$D/ran"`))
		assert.ErrorContains(h, err, "Not a directory")
		assert.Equal(h, "file\n", h.sh(`ls -A "$D"`))
	})
}
