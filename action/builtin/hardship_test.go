package builtin_test

import (
	"fmt"
	"hash/fnv"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/result"
)

// A trial is one task, which is run on the files that layOut makes.
type trial struct {
	action action.ActionPlugin
	// check keeps a task that is about this machine's own accounts and packages from changing them.
	check, async bool
	// slow leaves it to the integration tests.
	slow bool
	// listers are the only tools to break, of a slow task that runs in the integration tests.
	// They start tools of their own, and nothing shows a list that was cut between its lines.
	listers []string
}

// trials has at least one for each native action that works on a target.
func trials(t testing.TB, dir, site string) map[string]trial {
	at := func(name string) string { return dir + "/" + name }
	sources := fstest.MapFS{
		"large": {Data: []byte(noise(200_000))}, "run.sh": {Data: []byte("#!/bin/sh\necho ran \"$@\"\n")},
		"tree/a": {Data: []byte("new a\n")}, "tree/sub/b": {Data: []byte("new b\n")}, "tree/c": {Data: []byte("c\n")},
		"text.j2": {Data: []byte("{{ 6 * 7 }}\n")}, "archive": {Data: tarOf(t, "x/", "x/one=1", "x/two=2", "x/link->one")},
	}
	archives := t.TempDir()
	require.NoError(t, os.CopyFS(archives, fstest.MapFS{
		"tar": {Data: tarOf(t, "a=new a", "x/one=1", "x/two=2", "x/three=33")}, "alike": {Data: tarOf(t, "a=new a\n", "sub/b=old b\n")},
		"zip": {Data: zipOf(t, map[string]fs.FileMode{"x/one": 0o600, "x/two": 0, "x/link": fs.ModeSymlink | 0o777})},
	}))
	return map[string]trial{
		"command":          {action: builtin.Command{Cmd: "/bin/echo $UNSET_HERE", Chdir: dir, Creates: at("none*")}},
		"shell":            {action: builtin.Shell{Cmd: "echo ran", Removes: at("conf")}},
		"async":            {action: builtin.Shell{Cmd: `read -r line; echo "$line"; echo warned >&2`, Stdin: "a job's input"}, async: true},
		"raw":              {action: builtin.Raw{Cmd: "echo raw"}},
		"script":           {action: builtin.Script{Cmd: "run.sh one", FS: sources}},
		"ping":             {action: builtin.Ping{}},
		"copy content":     {action: builtin.Copy{Dest: at("conf"), Content: "replaced\n", Backup: true}},
		"copy new":         {action: builtin.Copy{Dest: at("new"), Content: "new\n", Mode: "0640"}},
		"copy same":        {action: builtin.Copy{Dest: at("conf"), Content: oldConf}},
		"copy large":       {action: builtin.Copy{Dest: at("conf"), Src: "large", FS: sources}},
		"copy tree":        {action: builtin.Copy{Dest: at("tree"), Src: "tree/", FS: sources}},
		"copy remote":      {action: builtin.Copy{Dest: at("tree/a"), Src: at("conf"), RemoteSrc: true}},
		"copy remote tree": {action: builtin.Copy{Dest: at("twin"), Src: at("tree/"), RemoteSrc: true}},
		"copy unforced":    {action: builtin.Copy{Dest: at("conf"), Content: "no", Force: new(false)}},
		"template":         {action: builtin.Template{Dest: at("link"), Src: "text.j2", FS: sources, Follow: true}},
		"assemble":         {action: builtin.Assemble{Src: at("tree"), Dest: at("conf")}},
		"lineinfile":       {action: builtin.LineInFile{Path: at("link"), Line: "added", Validate: "/bin/sh -n %s"}},
		"blockinfile":      {action: builtin.BlockInFile{Path: at("conf"), Block: "added", Backup: true}},
		"replace":          {action: builtin.Replace{Path: at("conf"), Regexp: "^last", Replace: "final"}},
		"file absent":      {action: builtin.File{Path: at("tree"), State: builtin.Absent}},
		"file directory":   {action: builtin.File{Path: at("a/b"), State: builtin.Directory, Mode: "0750"}},
		"file recurse":     {action: builtin.File{Path: at("tree"), Recurse: true, Mode: "0700"}},
		"file link":        {action: builtin.File{Path: at("link"), Src: "tree/a", State: builtin.Symlink}},
		"file touch":       {action: builtin.File{Path: at("new"), State: builtin.Touched, ModificationTime: "200102030405.06"}},
		"stat":             {action: builtin.Stat{Path: at("link"), Follow: true}},
		"slurp":            {action: builtin.Slurp{Src: at("conf")}},
		"find":             {action: builtin.Find{Paths: []string{dir}, Recurse: true, Age: "1d", Contains: "last|old b", GetChecksum: true}},
		"fetch":            {action: builtin.Fetch{Src: at("conf"), Dest: at("fetched"), Flat: true, ValidateChecksum: new(false)}},
		"tempfile":         {action: builtin.Tempfile{Path: dir}},
		"unarchive":        {action: builtin.Unarchive{Src: "archive", FS: sources, Dest: at("tree")}},
		"unarchive tar":    {action: builtin.Unarchive{Src: archives + "/tar", RemoteSrc: true, Dest: at("tree")}, slow: true},
		"unarchive zip":    {action: builtin.Unarchive{Src: archives + "/zip", RemoteSrc: true, Dest: at("tree")}, slow: true},
		"unarchive alike":  {action: builtin.Unarchive{Src: archives + "/alike", RemoteSrc: true, Dest: at("tree")}, slow: true},
		"get_url":          {action: builtin.GetURL{URL: site + "/files/large", Dest: at("conf"), Force: true}},
		"uri":              {action: builtin.URI{URL: site + "/files/small", ReturnContent: true}},
		"wait_for":         {action: builtin.WaitFor{Path: at("conf"), SearchRegex: "last (.*)", Timeout: -1}},
		"connection":       {action: builtin.WaitForConnection{Timeout: time.Minute}},
		"getent":           {action: builtin.Getent{Database: "passwd", Key: "root"}},
		"group":            {action: builtin.Group{Name: "root", State: builtin.Absent}, check: true},
		"user":             {action: builtin.User{Name: "root", Groups: []string{"root"}, Append: true}, check: true},
		"apt":              {action: builtin.Apt{Name: []string{"bash"}}, check: true},
		"package":          {action: builtin.Package{Name: []string{"bash"}, Use: "apt"}, check: true},
		"service":          {action: builtin.Service{Name: "no-such-service", State: builtin.Stopped}, check: true},
		"systemd":          {action: builtin.SystemdService{Name: "no-such-service", State: builtin.Stopped}, check: true},
		"package_facts":    {action: builtin.PackageFacts{}, check: true, listers: []string{"dpkg-query", "apt-cache"}},
		"service_facts":    {action: builtin.ServiceFacts{}, check: true, listers: []string{"service", "uname"}},
		"async_status":     {action: builtin.AsyncStatus{JobID: "job"}},
		"async cleanup":    {action: builtin.AsyncStatus{JobID: "job", Mode: builtin.JobCleanup}},
		"setup":            {action: builtin.Setup{GatherSubset: []string{"!all", "!min", "distribution", "platform", "user"}}},
	}
}

func TestEveryActionOnATargetHasATrial(t *testing.T) {
	tried := map[string]bool{}
	for _, c := range trials(t, "", "") {
		tried[c.action.Info().Name] = true
	}
	// These work on the controller, but for the last, which refuses this machine.
	untried := "add_host approve assert debug fail group_by meta pause set_fact set_stats reboot"
	// These must never run on this machine. TestSettingsAreRightOrFailWhateverAToolDoes tries them in a container.
	untried += " apt_repository authorized_key cron hostname ini_file sysctl"
	// Its work is rsync's, which judges its own transfer.
	untried += " synchronize"
	for _, a := range builtin.Actions() {
		name := a.Info().Name
		assert.NotEqual(t, tried[name], slices.Contains(strings.Fields(untried), name), name)
	}
}

const (
	oldConf     = "first line\nsecond line\nlast line\n"
	finishedJob = `{"drover_job":1,"ansible_job_id":"job","max_output":99,"ended":"exit","rc":0,"stdout_hex":"6f6e650a","stderr_hex":""}` + "\n"
)

func layOut(t testing.TB, dir string) {
	require.NoError(t, os.RemoveAll(dir))
	require.NoError(t, os.MkdirAll(dir+"/tree/sub", 0o755))
	for name, content := range map[string]string{"conf": oldConf, "job": finishedJob, "tree/a": "old a\n", "tree/sub/b": "old b\n"} {
		require.NoError(t, os.WriteFile(dir+"/"+name, []byte(content), 0o640))
		require.NoError(t, os.Chtimes(dir+"/"+name, archiveTime, archiveTime))
	}
	require.NoError(t, os.Symlink("conf", dir+"/link"))
}

// A run is all that a task reported and left behind, less what differs each time.
type run struct {
	status result.Status
	data   string
	files  map[string]fileState
}

type fileState struct {
	mode    fs.FileMode
	content string
}

var (
	randomName  = regexp.MustCompile(`\.\d+\.[-\d]+@[:\d]+~|ansible\.\w{12}`)
	volatileKey = regexp.MustCompile(`^(?:[ac]time|inode|start|end|delta|elapsed|date|ansible_job_id|results_file|version|blocks)$`)
)

func steady(v any) any {
	switch v := v.(type) {
	case map[string]any:
		kept := map[string]any{}
		for key, item := range v {
			if !volatileKey.MatchString(key) {
				kept[key] = steady(item)
			}
		}
		return kept
	case []any:
		kept := make([]any, len(v))
		for i, item := range v {
			kept[i] = steady(item)
		}
		return kept
	}
	return v
}

func filesIn(t testing.TB, dir string) map[string]fileState {
	files := map[string]fileState{}
	require.NoError(t, filepath.Walk(dir, func(name string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		content, _ := os.Readlink(name) // Anything else has no such text.
		if info.Mode().IsRegular() {
			data, err := os.ReadFile(name)
			require.NoError(t, err)
			content = string(data)
		}
		files[randomName.ReplaceAllString(name, "*")] = fileState{info.Mode(), content}
		return nil
	}))
	return files
}

func (r *fileRig) try(c trial) (run, string) {
	layOut(r, r.dir)
	r.check = c.check
	r.async = nil
	if c.async {
		r.async = &executor.Async{Limit: time.Minute, Poll: 20 * time.Millisecond}
	}
	res := r.runIn(r.Context(), c.action)
	data := randomName.ReplaceAllString(fmt.Sprint(steady(res.Data)), "*")
	return run{res.Status, data, filesIn(r, r.dir)}, res.Msg
}

// forEachTrial gives test a trial, how that goes when all is well, and a seeded source of chance.
func forEachTrial(t *testing.T, test func(r *fileRig, tools *toolbox, c trial, want run, chance *rand.Rand)) {
	t.Parallel()
	site := startSite(t)
	for name := range trials(t, "", "") {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tools := newToolbox(t)
			r := rigThrough(t, tools).offline()
			r.vars = map[string]any{"ansible_async_dir": t.TempDir()}
			c := trials(t, r.dir, site)[name]
			if c.slow || c.listers != nil {
				testenv.Integration(t)
			}
			if _, readsJob := c.action.(builtin.AsyncStatus); readsJob {
				r.vars["ansible_async_dir"] = r.dir
			}
			want, msg := r.try(c)
			if !c.check && name != "get_url" && name != "uri" { // Those need what not every machine has.
				require.NotEqual(t, result.Failed, want.status, msg)
			}
			seed := fnv.New64()
			seed.Write([]byte(name))
			test(r, tools, c, want, rand.New(rand.NewPCG(seed.Sum64(), 1)))
		})
	}
}

// oddEnvironment has values that would derail a script, under names that scripts and their tools use.
func oddEnvironment() map[string]any {
	env := map[string]any{
		"IFS": ":", "PATH": "/opt/app/bin:$PATH", "CDPATH": "/etc", "GLOBIGNORE": "*", "POSIXLY_CORRECT": "1", "LC_ALL": "tr_TR",
		"QUOTING_STYLE": "c", "BLOCK_SIZE": "human-readable", "GREP_OPTIONS": "-v", "DROVER_CONTENT": "x", "DROVER_CURL": "x",
	}
	for name := range strings.FieldsSeq("dir file id path mask name base _n _p _tmp _dir _file _held _shield _answer _found _status _login_path") {
		env[name] = "/a b/'*'\n"
	}
	return env
}

func TestActionsAreRightInAnyEnvironment(t *testing.T) {
	forEachTrial(t, func(r *fileRig, _ *toolbox, c trial, want run, chance *rand.Rand) {
		plain := r.env
		for _, share := range []float64{1, 0.5, 0.2} {
			r.env = maps.Clone(plain)
			odd := oddEnvironment()
			for _, name := range slices.Sorted(maps.Keys(odd)) {
				if chance.Float64() < share {
					r.env[name] = odd[name]
				}
			}
			got, msg := r.try(c)
			require.Equal(r, want, got, "%s\nwith %q", msg, r.env)
		}
	})
}

func TestActionsAreRightOrFailWhateverAToolDoes(t *testing.T) {
	forEachTrial(t, func(r *fileRig, tools *toolbox, c trial, want run, chance *rand.Rand) {
		layOut(r, r.dir)
		before := filesIn(r, r.dir)
		broken := c.listers
		if broken == nil {
			broken = tools.used(func() { r.try(c) })
		}
		for _, tool := range broken {
			cut := fmt.Sprintf(`"$real" "$@" | { /usr/bin/head -c %d; /bin/cat >/dev/null; }`, chance.IntN(1<<chance.IntN(9)))
			if c.listers != nil {
				cut = `"$real" "$@" | /usr/bin/head -c 3`
			}
			for _, fault := range []string{"exit 127", "exit 1", cut} {
				tools.replace(tool, fault)
				got, msg := r.try(c)
				tools.restore(tool)
				if got.status != result.Failed {
					assert.Equal(r, want, got, "%s does: %s", tool, fault)
					continue
				}
				assert.NotEmpty(r, msg)
				for name, now := range got.files {
					whole := now.content == before[name].content || now.content == want.files[name].content
					// Without rm, a draft has to stay.
					assert.True(r, whole || strings.Contains(name, "/.drover-") && tool == "rm", "%s is damaged when %s does: %s", name, tool, fault)
				}
				for name := range before {
					if _, stays := want.files[name]; stays {
						assert.Contains(r, got.files, name, "%s does: %s", tool, fault)
					}
				}
			}
		}
	})
}

func TestProgramsGetTheTasksEnvironmentWhole(t *testing.T) {
	t.Parallel()
	r := localRig(t)
	r.vars = map[string]any{"ansible_async_dir": r.dir}
	r.env = oddEnvironment()
	r.env["DROVER_ENV_dir"] = "its own"
	delete(r.env, "LC_ALL") // Bash would complain of it.
	check := func(printed string, shell bool) {
		t.Helper()
		got := map[string]any{}
		for entry := range strings.SplitSeq(printed, "\x00") {
			name, text, _ := strings.Cut(entry, "=")
			if _, asked := r.env[name]; asked || strings.HasPrefix(name, "DROVER_ENV") || name == "DROVER_TASK_ENV" {
				got[name] = text
			}
		}
		if shell {
			got["IFS"] = ":" // A shell sets its own.
		}
		assert.Equal(t, r.env, got)
	}
	stdout := func(a action.ActionPlugin) string {
		return decodeAs[builtin.CommandResult](t, r.changes(a)).Stdout
	}
	for _, async := range []*executor.Async{nil, {Limit: time.Minute, Poll: 20 * time.Millisecond}} {
		r.async = async
		check(stdout(builtin.Command{Cmd: "/usr/bin/env -0"}), false)
		check(stdout(builtin.Command{Cmd: "/usr/bin/env -0 -u $dir", Chdir: "~", Creates: r.at("none")}), false)
		assert.Equal(t, "/a b/'*'\n: /opt/app/bin:$PATH", stdout(builtin.Command{Cmd: "/bin/echo $_p$IFS $PATH"}))
	}
	r.async = nil
	delete(r.env, "POSIXLY_CORRECT")
	check(stdout(builtin.Script{Cmd: "s", FS: fstest.MapFS{"s": {Data: []byte("#!/bin/sh\n/usr/bin/env -0")}}}), true)
	r.changes(builtin.Copy{Dest: r.at("f"), Content: "f", Validate: fmt.Sprintf(`/bin/sh -c '/usr/bin/env -0 >%s' %%s`, r.at("seen"))})
	check(r.read("seen"), true)
}

func TestAVariableThatTheShellRefusesIsNoAnswer(t *testing.T) {
	t.Parallel()
	r := localRig(t)
	r.check = true
	// Dash refuses the first with status 2, which getent gives for "not found". Bash refuses the second.
	r.env = map[string]any{"OPTIND": "x", "UID": "1000"}
	res := r.runIn(t.Context(), builtin.Group{Name: "root", State: builtin.Absent})
	assert.NotEqual(t, result.OK, res.Status)
}

func TestActionsWithNoCheckModeDoNothingInIt(t *testing.T) {
	r := localRig(t)
	spy := &execOnly{Dialer: r.dialer}
	req := &action.Request{Check: true, Conn: r.pool.Bind(connection.Target{Host: "target", Dialer: spy})}
	for name, c := range trials(t, r.dir, "http://127.0.0.1:1") {
		if !c.action.Info().Check {
			out, err := c.action.Run(t.Context(), req)
			require.NoError(t, err, name)
			assert.True(t, out.Skipped, name)
		}
	}
	assert.Zero(t, spy.commands.Load())
}
