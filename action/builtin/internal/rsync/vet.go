package rsync

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/drover/drover/internal/format/kv"
)

var (
	// inert matches one shell word that can run nothing. It may have wildcards.
	inert = regexp.MustCompile(`^(?:[^\x00- \x7f!"#$&'();<>\\` + "`" + `{|}]|\\[^\n])+$`)
	// letters matches the server's short options, which end in what the client's version can do.
	letters = regexp.MustCompile(`^-([A-Za-df-z]*)(?:e\d*\.\d*[A-Za-z]*)?$`)
	// harmless matches options that rsync derives from others, and that reach no further files.
	harmless = regexp.MustCompile(`^(-[B@]-?\d+|--(log-format|usermap|groupmap|partial|specials|no-(r|W|specials|relative)|info|debug|` +
		`(new|old)-compress|compress-(choice|level)|checksum-choice|modify-window|existing|from0)(=.*)?)$`)

	deletes = regexp.MustCompile(`^--del($|ete)`)
	appends = regexp.MustCompile(`^--append`)
)

// followsFrom has the options that the client adds for one of the task's.
var followsFrom = map[string]*regexp.Regexp{
	"--delete": deletes, "--delete-before": deletes, "--delete-during": deletes, "--inplace": appends, "--append": appends,
}

// wideLetters are the short options with which a server leaves its path, and their long names.
var wideLetters = map[rune]string{'L': "--copy-links", 'K': "--keep-dirlinks", 'k': "--copy-dirlinks"}

// vet checks the command that a delegate's rsync asks for. A delegate has no login on the host,
// so it must get no more than the task gives: that program, direction and path, and those options.
func (t *transfer) vet(words []string) error {
	start := []string{cmp.Or(t.RsyncPath, "rsync"), "--server"}
	if t.pulls() {
		start = append(start, "--sender")
	}
	if len(words) < len(start) || !slices.Equal(words[:len(start)], start) {
		return fmt.Errorf("it does not start with %q", strings.Join(start, " "))
	}
	var args []string
	for _, word := range words[len(start):] {
		plain, err := kv.Split(word)
		if err != nil || !inert.MatchString(word) {
			return fmt.Errorf("%q is not one plain word", word)
		}
		args = append(args, plain[0])
	}

	n := len(args)
	if n < 2 || args[n-2] != "." {
		return errors.New("it names no path, as with --secluded-args")
	}
	// rsync puts ./ before a path that starts with a dash.
	if want := *t.hostPath(); args[n-1] != want && args[n-1] != "./"+want || strings.HasPrefix(args[n-1], "-") {
		return fmt.Errorf("its path is %q, and not %q", args[n-1], want)
	}
	return t.vetOptions(args[:n-2])
}

func (t *transfer) vetOptions(args []string) error {
	// Here an option and its value are apart, in whichever way the task wrote them.
	var asked []string
	for _, flag := range t.flags() {
		asked = append(asked, strings.SplitN(flag, "=", 2)...)
	}
	for _, dir := range t.LinkDest {
		asked = append(asked, "--link-dest", dir)
	}
	dry := false
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if harmless.MatchString(arg) {
			continue
		}
		if short := letters.FindStringSubmatch(arg); short != nil {
			if err := vetLetters(short[1], asked); err != nil {
				return err
			}
			dry = dry || strings.Contains(short[1], "n")
			continue
		}
		option := strings.SplitN(arg, "=", 2)
		if len(option) == 1 && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") {
			i++
			option = append(option, args[i])
		}
		if !wasAsked(option, asked) {
			return fmt.Errorf("the task has no option %q: in rsync_opts, write it in that form", strings.Join(option, "="))
		}
	}
	if t.req.Check && !dry {
		return errors.New("it is not a dry run")
	}
	return nil
}

// wasAsked reports whether a long option, with its value if it has one, is among the task's.
func wasAsked(option, asked []string) bool {
	name := option[0]
	if !strings.HasPrefix(name, "--") {
		return false
	}
	if len(option) == 1 {
		return slices.ContainsFunc(asked, func(word string) bool {
			cause := followsFrom[name]
			return word == name || cause != nil && cause.MatchString(word)
		})
	}
	// The client works out sizes and rates, so a number need not be as it was written.
	isAmount := slices.Contains([]string{"--bwlimit", "--max-size", "--min-size", "--max-alloc"}, name)
	// A list of files that the client has read comes through the stream.
	isSent := name == "--files-from" && option[1] == "-"
	for i := range len(asked) - 1 {
		if asked[i] == name && (isAmount || isSent || asked[i+1] == option[1]) {
			return true
		}
	}
	return false
}

func vetLetters(given string, asked []string) error {
	for _, letter := range given {
		// -s has the rest of the command come through the stream, unseen. The others here take a value.
		if strings.ContainsRune("sfBMT", letter) {
			return fmt.Errorf("it has the option -%c", letter)
		}
		long, wide := wideLetters[letter]
		asks := func(word string) bool {
			return word == long || letters.MatchString(word) && strings.ContainsRune(word, letter)
		}
		if wide && !slices.ContainsFunc(asked, asks) {
			return fmt.Errorf("the task has no option %s", long)
		}
	}
	return nil
}
