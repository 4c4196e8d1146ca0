package remote

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

var (
	errGarbled = errors.New("the target's answer is garbled")
	// errUnsettled marks an answer that may be whole at the next look, as when a
	// file was replaced between two of the tools that examined it.
	errUnsettled = errors.New("the answer is incomplete")
)

// answers gathers the records that the scripts print.
type answers struct {
	out     Output
	queries []Query
	files   []File
	// progress says, for each of the files, what has come of what was asked.
	progress []progress
	// group indexes, by operand, the files that share a run of stat.
	group map[string][]int
	// pending lists those of the group that exist and have had no details yet.
	pending []int
	// current is the file that details belong to, or -1.
	current int
	umask   fs.FileMode
	// named is the path that the last X or N record gave.
	named     *string
	validator []byte
	ended     bool
	// fault is the first answer that was found wanting.
	fault error
}

type progress struct {
	described, vanished bool
	// read, listed and hashed report that the tool got to its end.
	read, listed, hashed bool
	// failed reports that a tool said so, and unopened that head ran well but could not open the file.
	failed, unopened bool
}

func readAnswers(out Output, nonce string, queries []Query) ([]File, error) {
	a := answers{out: out, queries: queries, files: make([]File, 0, len(queries)), group: map[string][]int{}, current: -1}
	records := bytes.Split(out.Stdout, []byte(nonce))[1:]
	for i, record := range records {
		if len(record) == 0 {
			continue // A tool was cut short here, which shows in what it did not say.
		}
		closed := i+1 < len(records) && bytes.HasPrefix(records[i+1], []byte("."))
		if err := a.take(record[0], record[1:len(record):len(record)], closed); err != nil {
			return nil, err
		}
	}
	if err := out.Err(); err != nil {
		return nil, err
	}
	if !a.ended {
		return nil, fmt.Errorf("the target's script did not run to its end: %s", cmp.Or(out.complaint(), "it gave no reason"))
	}
	if len(a.files) != len(queries) {
		return nil, errGarbled
	}
	for i := range a.files {
		a.complete(&a.files[i], queries[i], a.progress[i])
	}
	if a.fault != nil {
		return nil, a.fault
	}
	return a.files, nil
}

// take reads one record. closed reports that the record after it is a full stop.
func (a *answers) take(kind byte, data []byte, closed bool) error {
	switch kind {
	case '.':
	case 'Z': // the script's end
		a.ended = true
	case 'Q': // a write yields
		return ErrChanged
	case 'B': // an item's answers no longer hold
		return errOutdated
	case 'V': // a validator's output
		a.validator = data
	case 'W': // its exit status, if it refused
		code, _ := strconv.Atoi(string(data)) // the shell's $?
		return &ValidationError{Code: code, Stdout: string(a.validator), Stderr: string(a.out.Stderr)}
	case 'K': // a tool that is missing
		return missingTool(data)
	case 'U':
		bits, _ := Mode(strings.TrimSpace(string(data))).octal()
		a.umask = fs.FileMode(bits)
	case 'G': // a new group of paths
		a.named = nil
		a.pending = nil
		clear(a.group)
	case 'X', 'N': // an expanded path, or one that is about to be hashed alone
		a.named = new(string(data))
	case 'P':
		return a.begin(string(data))
	case 'I': // the details of the next path that exists
		if len(a.pending) == 0 {
			return errGarbled
		}
		a.current = a.pending[0]
		a.pending = a.pending[1:]
	case 'S':
		if closed {
			return a.takeStat(string(data))
		}
	case 'J': // a path that has gone
		for _, i := range a.group[string(data)] {
			a.progress[i].vanished = true
		}
	case 'H', 'O':
		a.takeSums(kind, string(data))
	default:
		if a.current < 0 {
			return errGarbled
		}
		return a.takeDetail(kind, data, closed)
	}
	return nil
}

// A missingTool is the name of a program that the target lacks.
type missingTool string

func (m missingTool) Error() string { return "the target has no " + string(m) + " program" }

func (missingTool) Is(target error) bool { return target == errors.ErrUnsupported }

func (a *answers) begin(flags string) error {
	i := len(a.files)
	if i == len(a.queries) {
		return errGarbled
	}
	has := func(flag string) bool { return strings.Contains(flags, flag) }
	f := File{Path: a.queries[i].Path, Umask: a.umask, Exists: has("e"), Readable: has("r"), Writable: has("w"), Executable: has("x")}
	if a.named != nil {
		f.Path = *a.named
	}
	a.group[operand(f.Path)] = append(a.group[operand(f.Path)], i)
	if f.Exists {
		a.pending = append(a.pending, i)
	}
	a.current = i
	a.files = append(a.files, f)
	a.progress = append(a.progress, progress{})
	return nil
}

func (a *answers) takeDetail(kind byte, data []byte, closed bool) error {
	f := &a.files[a.current]
	got := &a.progress[a.current]
	switch kind {
	case 'C':
		f.Content, got.read = headed(data, operand(f.Path))
		got.unopened = string(data) == lastHeading
	case 'T':
		var whole bool
		f.Target, whole = strings.CutSuffix(string(data), "\n")
		if !whole {
			a.incomplete("readlink", f)
		}
	case 'R': // empty for a link whose way is broken
		var whole bool
		f.Resolved, whole = strings.CutSuffix(string(data), "\n")
		if !whole && len(data) > 0 {
			a.incomplete("readlink", f)
		}
	case 'M':
		if text, whole := strings.CutSuffix(string(data), "\n"); whole {
			f.MIME = strings.TrimSpace(text)
		}
	case 'L':
		if fields := strings.Fields(string(data)); len(fields) > 2 {
			f.Generation = fields[0]
			f.Flags = strings.ReplaceAll(fields[1], "-", "")
		}
	case 'D':
		if text, whole := strings.CutSuffix(string(data), "\n"); whole {
			f.Now = epoch(text)
		}
	case 'F':
		got.failed = true
	case 'A':
		takeAncestor(f, string(data))
	case 'E':
		if !closed {
			a.incomplete("stat", f)
			return nil
		}
		return a.takeEntry(f, got, string(data))
	default:
		return errGarbled
	}
	return nil
}

// lastHeading is what head prints after a file's content.
const lastHeading = "==> /dev/null <==\n"

// headed returns what head printed between its heading for name and the one for /dev/null.
func headed(printed []byte, name string) (content []byte, whole bool) {
	content, whole = bytes.CutSuffix(printed, []byte("\n"+lastHeading))
	if !whole {
		return nil, false
	}
	if rest, plain := bytes.CutPrefix(content, []byte("==> "+name+" <==\n")); plain {
		return slices.Clip(rest), true
	}
	_, content, whole = bytes.Cut(content, []byte(" <==\n")) // Some put an odd name in quotes.
	return slices.Clip(content), whole
}

func takeAncestor(f *File, text string) {
	if f.Exists || text == "" {
		return
	}
	f.Ancestor = strings.TrimPrefix(text[1:], "./")
	switch text[0] {
	case 'f':
		f.Err = &fs.PathError{Op: "stat", Path: f.Path, Err: syscall.ENOTDIR}
	case 'x':
		f.Err = &fs.PathError{Op: "stat", Path: f.Path, Err: fs.ErrPermission}
	}
}

func (a *answers) takeStat(text string) error {
	name, err := new(File).parseStat(text)
	for _, i := range a.group[name] {
		_, err = a.files[i].parseStat(text)
		a.progress[i].described = true
	}
	return err
}

// takeEntry reads one record of dir's listing.
func (a *answers) takeEntry(dir *File, got *progress, text string) error {
	entry := File{Exists: true, Umask: a.umask}
	name, err := entry.parseStat(text)
	if err != nil {
		return err
	}
	below, within := strings.CutPrefix(name, strings.TrimRight(operand(dir.Path), "/")+"/")
	below = strings.TrimLeft(below, "/")
	// The listing ends with /dev/null, which may be one of its entries as well.
	got.listed = name == "/dev/null"
	switch {
	case got.listed && !within, within && below == "":
		return nil
	case !within || slices.Contains(strings.Split(below, "/"), ".."):
		return errGarbled
	}
	entry.Path = strings.TrimRight(dir.Path, "/") + "/" + below
	dir.Entries = append(dir.Entries, entry)
	return nil
}

// takeSums reads lines of a digest and a name, or one digest for the file last named.
func (a *answers) takeSums(kind byte, text string) {
	for line := range strings.Lines(text) {
		line, whole := strings.CutSuffix(line, "\n")
		if !whole {
			return
		}
		sum, name, _ := strings.Cut(line, " ")
		name = strings.TrimLeft(name, " *")
		if kind == 'O' && a.named != nil {
			name = *a.named
		}
		for _, i := range a.group[name] {
			a.files[i].Sum = sum
		}
		if kind == 'H' && name == "/dev/null" {
			a.allHashed()
		}
	}
}

func (a *answers) allHashed() {
	for _, same := range a.group {
		for _, i := range same {
			a.progress[i].hashed = true
		}
	}
}

// complete holds what came against what was asked.
func (a *answers) complete(f *File, q Query, got progress) {
	if f.Target != "" && f.Resolved == "" {
		f.Resolved = f.Target
		if !path.IsAbs(f.Target) {
			f.Resolved = path.Join(path.Dir(f.Path), f.Target)
		}
	}
	switch {
	case !f.Exists:
	case got.vanished:
		*f = File{Path: f.Path, Umask: f.Umask, Ancestor: path.Dir(f.Path)}
	case !got.described:
		a.incomplete("stat", f)
	case q.Clock && f.Now.Unix() <= 0:
		a.incomplete("date", f)
	case f.IsRegular():
		a.completeFile(f, q, got)
	case f.IsDir() && q.Depth != 0:
		a.completeListing(f, q, got)
	}
	if !f.IsRegular() {
		f.Sum = "" // /dev/null has one by the way.
	}
}

func (a *answers) completeFile(f *File, q Query, got progress) {
	switch {
	case q.Read <= 0:
	case got.failed && (!f.Readable || got.read || got.unopened && f.hasNominalSize()):
		// The tool works, but not on this file. Some of the kernel's are closed even to root.
		f.Content = nil
		f.Err = a.failure("read", f)
	case !got.read, int64(len(f.Content)) < min(f.Size, q.Read) && !f.hasNominalSize():
		a.incomplete("head", f)
	}
	switch {
	case q.Hash == "":
	case !got.hashed:
		a.incomplete(q.Hash+"sum", f)
	case f.Sum == "":
		f.Err = a.failure("hash", f)
	}
}

// hasNominalSize reports whether f is like the files in /sys and /proc, whose size says nothing of their content.
func (f *File) hasNominalSize() bool {
	name := cmp.Or(f.Resolved, f.Path)
	return f.Blocks == 0 && (f.Size == f.BlockSize || strings.HasPrefix(name, "/sys/") || strings.HasPrefix(name, "/proc/"))
}

func (a *answers) completeListing(f *File, q Query, got progress) {
	if !got.listed {
		a.incomplete("find", f)
		return
	}
	slices.SortFunc(f.Entries, func(x, y File) int { return cmp.Compare(x.Path, y.Path) })
	f.Entries = slices.CompactFunc(f.Entries, func(x, y File) bool { return x.Path == y.Path })
	if q.Depth > 0 {
		// A listing of / is given /dev/null, however shallow it is.
		levels := strings.Count(strings.TrimRight(f.Path, "/"), "/") + q.Depth
		f.Entries = slices.DeleteFunc(f.Entries, func(entry File) bool { return strings.Count(entry.Path, "/") > levels })
	}
	if got.failed {
		f.Err = a.failure("read", f)
	}
}

// incomplete fails the whole request, since tool gave no whole answer about f.
func (a *answers) incomplete(tool string, f *File) {
	if a.fault != nil {
		return
	}
	a.fault = fmt.Errorf("examining %s with the target's %s: %w", f.Path, tool, errUnsettled)
	if complaint := a.out.complaint(); complaint != "" {
		a.fault = fmt.Errorf("%w: %s", a.fault, complaint)
	}
}

// failure is the error of a file on which a working tool failed.
func (a *answers) failure(op string, f *File) error {
	cause := errors.New(cmp.Or(a.out.complaint(), "the target gave no reason"))
	if !f.Readable {
		cause = fs.ErrPermission
	}
	return &fs.PathError{Op: op, Path: f.Path, Err: cause}
}
