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
	"time"

	"github.com/drover/drover/internal/expand"
	"github.com/drover/drover/internal/module"
)

// maxGroup is how many paths share one run of stat.
const maxGroup = 250

func (q Query) expands() bool { return q.Expand && expand.Needed(q.Path) }

// options is the shell text that sets everything in q but its path.
func (s *script) options(q Query) string {
	when := func(on bool, text string) string {
		if on {
			return text
		}
		return ""
	}
	calling := func(on bool, function string) string {
		if on {
			return s.use(function)
		}
		return ""
	}
	depth := when(q.Depth != 0, "-mindepth 1") + when(q.Depth > 0, " -maxdepth "+strconv.Itoa(q.Depth))
	return fmt.Sprintf("_follow=%s _read=%d _hash=%s _depth='%s' _extras='%s %s %s %s' _after=%s",
		when(q.Follow, "-L"), max(q.Read, 0), q.Hash, depth,
		calling(q.Read > 0, "_head"), calling(q.MIME, "_mime"), calling(q.Flags, "_flags"), calling(q.Depth != 0, "_list"),
		cmp.Or(calling(q.Hash != "", "_sums"), ":"))
}

// joins reports whether q can be answered together with first.
func (q Query) joins(first Query) bool {
	first.Path, first.Expand = q.Path, q.Expand
	return q == first && !q.expands()
}

func (s *script) addQueries(queries []Query) {
	if len(queries) > 0 {
		s.head.WriteString(s.use("_say") + " U; umask\n") // before any change, which may set it
	}
	for len(queries) > 0 {
		first := queries[0]
		s.line("_note G;", s.options(first))
		if first.expands() {
			s.line(s.use("_expanded"), expand.Word(first.Path))
			queries = queries[1:]
			continue
		}
		words := []string{s.use("_look")}
		for size := 0; len(queries) > 0 && len(words) <= maxGroup && size < maxOperands; queries = queries[1:] {
			q := queries[0]
			if !q.joins(first) {
				break
			}
			words, size = append(words, word(q.Path)), size+len(q.Path)
		}
		s.line(words...)
	}
}

// answers gathers the records that observe.sh prints.
type answers struct {
	out     Output
	queries []Query
	files   []File
	// group indexes, by operand, the files that share a run of stat.
	group map[string][]int
	umask fs.FileMode
	// named is the path that the last X or N record gave.
	named     *string
	validator []byte
}

var errGarbled = errors.New("the target's answer is garbled")

func readAnswers(out Output, nonce string, queries []Query) ([]File, error) {
	a := answers{out: out, queries: queries, files: make([]File, 0, len(queries)), group: map[string][]int{}}
	for _, record := range bytes.Split(out.Stdout, []byte(nonce))[1:] {
		if len(record) == 0 {
			return nil, errGarbled
		}
		if err := a.take(record[0], record[1:len(record):len(record)]); err != nil {
			return nil, err
		}
	}
	if err := out.Err(); err != nil {
		return nil, err
	}
	if len(a.files) != len(queries) {
		return nil, errGarbled
	}
	for i := range a.files {
		a.complete(&a.files[i], queries[i])
	}
	return a.files, nil
}

func (a *answers) take(kind byte, data []byte) error {
	switch kind {
	case 'V':
		a.validator = data
	case 'W':
		code, _ := strconv.Atoi(string(data)) // the shell's $?
		return &ValidationError{Code: code, Stdout: string(a.validator), Stderr: string(a.out.Stderr)}
	case 'U':
		bits, _ := Mode(data).octal()
		a.umask = fs.FileMode(bits)
	case 'G':
		a.named = nil
		clear(a.group)
	case 'X', 'N':
		a.named = new(string(data))
	case 'P':
		return a.begin(string(data))
	case 'S':
		return a.takeStat(string(data))
	case 'H', 'O':
		a.takeSums(kind, string(data))
	default:
		if len(a.files) == 0 {
			return errGarbled
		}
		return a.takeDetail(&a.files[len(a.files)-1], kind, data)
	}
	return nil
}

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
	a.files = append(a.files, f)
	return nil
}

func (a *answers) takeDetail(f *File, kind byte, data []byte) error {
	switch kind {
	case 'C':
		f.Content = data
	case 'T':
		f.Target = strings.TrimSuffix(string(data), "\n")
	case 'R':
		f.Resolved = strings.TrimSuffix(string(data), "\n")
	case 'M':
		f.MIME = strings.TrimSpace(string(data))
	case 'L':
		if fields := strings.Fields(string(data)); len(fields) > 2 {
			f.Generation, f.Flags = fields[0], strings.ReplaceAll(fields[1], "-", "")
		}
	case 'F':
		f.Err = a.failure("read", f)
	case 'A':
		takeAncestor(f, string(data))
	case 'E':
		entry := File{Exists: true, Umask: a.umask}
		name, err := entry.parseStat(string(data))
		if err != nil {
			return err
		}
		below, ok := strings.CutPrefix(name, strings.TrimRight(operand(f.Path), "/")+"/")
		if below = strings.TrimLeft(below, "/"); !ok || slices.Contains(strings.Split(below, "/"), "..") {
			return errGarbled
		}
		entry.Path = strings.TrimRight(f.Path, "/") + "/" + below
		f.Entries = append(f.Entries, entry)
	default:
		return errGarbled
	}
	return nil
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
	}
	return err
}

// takeSums reads lines of a digest and a name, or one digest for the file last named.
func (a *answers) takeSums(kind byte, text string) {
	for line := range strings.Lines(text) {
		sum, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		if name = strings.TrimLeft(name, " *"); kind == 'O' && a.named != nil {
			name = *a.named
		}
		for _, i := range a.group[name] {
			a.files[i].Sum = sum
		}
	}
}

// complete notes what was asked for and did not come.
func (a *answers) complete(f *File, q Query) {
	slices.SortFunc(f.Entries, func(x, y File) int { return cmp.Compare(x.Path, y.Path) })
	if f.Target != "" && f.Resolved == "" {
		if f.Resolved = f.Target; !path.IsAbs(f.Target) {
			f.Resolved = path.Join(path.Dir(f.Path), f.Target)
		}
	}
	switch {
	case f.Exists && f.Ctime.IsZero():
		f.Exists, f.Err = false, a.failure("stat", f)
	case f.IsRegular() && q.Hash != "" && f.Sum == "":
		f.Err = a.failure("hash", f)
	}
}

func (a *answers) failure(op string, f *File) error {
	cause := errors.New(cmp.Or(a.out.complaint(), "the file vanished, or the target has no tool for this"))
	if !f.Readable && op != "stat" {
		cause = fs.ErrPermission
	}
	return &fs.PathError{Op: op, Path: f.Path, Err: cause}
}

// parseStat reads the formats in observe.sh into f, and returns the name.
func (f *File) parseStat(text string) (name string, err error) {
	field := strings.SplitN(strings.TrimSuffix(text, "\n"), ":", 15)
	bits, err := strconv.ParseUint(field[0], 16, 32)
	if err != nil || len(field) != 15 {
		return "", fmt.Errorf("stat printed %s", module.Excerpt([]byte(text)))
	}
	number := func(i int) uint64 { n, _ := strconv.ParseUint(field[i], 10, 64); return n } // 0 where a system has no such figure
	f.Mode, f.Size, f.UID, f.GID = fileMode(uint32(bits)), int64(number(1)), int(number(2)), int(number(3))
	f.Owner, f.Group = accountName(field[4], field[2]), accountName(field[5], field[3])
	f.Atime, f.Mtime, f.Ctime = epoch(field[6]), epoch(field[7]), epoch(field[8])
	f.Device, f.Inode, f.Links = number(9), number(10), int(number(11))
	f.Blocks, f.BlockSize = int64(number(12)), int64(number(13))
	return field[14], nil
}

func accountName(name, id string) string {
	if name == "UNKNOWN" || strings.Trim(name, "()") == id {
		return ""
	}
	return name
}

// epoch reads seconds that may have nine decimals, after the locale's point or comma.
func epoch(text string) time.Time {
	whole, decimals, _ := strings.Cut(strings.Replace(text, ",", ".", 1), ".")
	sec, _ := strconv.ParseInt(whole, 10, 64)
	nsec, _ := strconv.ParseInt(decimals, 10, 64)
	return time.Unix(sec, nsec)
}
