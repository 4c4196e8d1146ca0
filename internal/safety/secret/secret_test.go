package secret_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/safety/secret"
)

func setOf(secrets ...string) *secret.Set {
	s := new(secret.Set)
	s.Add(secrets...)
	return s
}

func TestText(t *testing.T) {
	for _, c := range []struct {
		secrets    []string
		text, want string
	}{
		{[]string{"hunter2"}, "xhunter2x hunter hunter2", "x#x hunter #"},
		{[]string{"abcd", "abcdef"}, "abcde abcdef", "#e #"},
		{[]string{"abcd", "cdef"}, "-abcdef-", "-#-"},
		{[]string{"pw"}, "pw upward pwd u:pw@h", "# upward pwd u:#@h"},
		{[]string{"", " ", "!", "*"}, "stop! *", "stop! *"},
		{[]string{"token-1\n"}, "token-1", "#"},
		{[]string{"{\nfirst line\nsecond line\n}"}, "second line }", "# }"},
		{[]string{"it's: x"}, "{a: 'it''s: x'}", "{a: '#'}"},
		{[]string{"café-1"}, "cafÃ©-1", "#"},
		// The forms are those that Python's json, repr, shlex and urllib give.
		{[]string{`p@ss w/ö"r'd&`}, `p@ss w/\u00f6\"r'd& | p@ss w/ö"r\'d& | p@ss w/ö"r'"'"'d&`, "# | # | #"},
		{[]string{`p@ss w/ö"r'd&`}, `p%40ss%20w/%C3%B6%22r%27d%26 | p%40ss+w%2F%C3%B6%22r%27d%26`, "# | #"},
	} {
		assert.Equal(t, strings.ReplaceAll(c.want, "#", secret.Mask), setOf(c.secrets...).Text(c.text), "%q", c.secrets)
	}
}

func TestBase64AtAnyOffset(t *testing.T) {
	for _, user := range []string{"a", "ab", "abc"} {
		token := base64.StdEncoding.EncodeToString([]byte(user + ":correct horse, and more"))
		assert.Contains(t, setOf("correct horse").Text(token), secret.Mask)
	}
}

func TestAddURL(t *testing.T) {
	for address, want := range map[string]string{
		"https://me:p%40ss@host/a@b":     "https://me:#@host/a@b",
		"https://me:pa/ss@host/":         "https://me:#@host/",
		"https://host:8443/a@b":          "https://host:8443/a@b",
		"https://me@host/?to=a:bcd@e":    "https://me@host/?to=a:bcd@e",
		`https://D\me:w^ord@host/5%?a@b`: `https://D\me:#@host/5%?a@b`,
		"https://host:8443/5%/a@b":       "https://host:8443/5%/a@b",
		"me:word@host":                   "me:word@host",
	} {
		s := new(secret.Set)
		s.AddURL(address)
		assert.Equal(t, strings.ReplaceAll(want, "#", secret.Mask), s.Text(address))
	}
}

func TestAddURLLearnsAPasswordThatIsPartlyEscaped(t *testing.T) {
	s := new(secret.Set)
	s.AddURL("https://me:p%40ss%word@host/")
	assert.Equal(t, secret.Mask, s.Text("p@ss%word"))
}

func TestAStreamIsMaskedHoweverItIsSplit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(length int) string {
		text := make([]byte, length)
		for i := range text {
			text[i] = "aab-"[random.IntN(4)]
		}
		return string(text)
	}
	for range 3000 {
		secrets := []string{word(1 + random.IntN(7)), word(4 + random.IntN(4)), word(4 + random.IntN(4))}
		text := word(10) + secrets[1] + word(random.IntN(30))
		stream := secret.Stream{Set: setOf(secrets...)}
		var shown []byte
		for rest := text; rest != ""; {
			n := 1 + random.IntN(min(len(rest), 5))
			shown = append(shown, stream.Next([]byte(rest[:n]))...)
			rest = rest[n:]
		}
		shown = append(shown, stream.End()...)
		require.Equal(t, stream.Set.Text(text), string(shown), "%q in %q", secrets, text)
		require.NotContains(t, string(shown), secrets[1])
		require.NotContains(t, string(shown), secrets[2])
	}
}

func TestAStreamHoldsBackOnlyWhatMayBeSecret(t *testing.T) {
	stream := secret.Stream{Set: setOf("hunter2")}
	assert.Equal(t, "ready\n", string(stream.Next([]byte("ready\n"))))
	assert.Equal(t, "a ", string(stream.Next([]byte("a hunt"))))
	assert.Equal(t, "hunt", string(stream.End()))
}

func TestError(t *testing.T) {
	cause := &fs.PathError{Op: "open", Path: "hunter2", Err: fs.ErrNotExist}
	err := setOf("hunter2").Error(fmt.Errorf("reading: %w", cause))
	assert.NotContains(t, fmt.Sprintf("%v %+v %#v", err, err, err), "hunter2")
	require.ErrorIs(t, err, fs.ErrNotExist)
	found, _ := errors.AsType[*fs.PathError](err)
	assert.Same(t, cause, found)
}

// A tokenError has its token in no text of its own.
type tokenError struct {
	token string
	cause error
}

func (e tokenError) Error() string { return "refused" }

func (e tokenError) Unwrap() error { return e.cause }

func TestErrorHidesWhatOnlyUnwrappingOrAVerbWouldShow(t *testing.T) {
	s := setOf("hunter2")
	for _, cause := range []tokenError{{token: "hunter2"}, {cause: errors.New("hunter2")}} {
		err := s.Error(errors.Join(fs.ErrClosed, fmt.Errorf("login: %w", cause)))
		assert.EqualError(t, err, "file already closed\nlogin: refused")
		assert.NotContains(t, fmt.Sprintf("%+v %#v", err, err), "hunter2")
		assert.NotImplements(t, (*interface{ Unwrap() []error })(nil), err)
		assert.NoError(t, errors.Unwrap(err))
		assert.ErrorIs(t, err, cause)
	}
	assert.Same(t, fs.ErrClosed, s.Error(fs.ErrClosed))
}

func TestFormsThatProgramsPrint(t *testing.T) {
	const password = `Zq9 "a'b\<é&`
	long := strings.Repeat("0123456789", 9)
	s := setOf(password, long, "a???b>>>c???")
	for printed, want := range map[string]string{
		`"{\"a\": \"Zq9 \\\"a'b\\\\<\\u00e9&\"}"`: `"{\"a\": \"********\"}"`, // JSON in JSON
		`b'Zq9 "a\'b\\<\xc3\xa9&'`:                `b'********'`,
		`'b\'Zq9 "a\\\'b\\\\<\\xc3\\xa9&\''`:      `'b\'********\''`,
		`"echo 'Zq9 \"a'\"'\"'b\\<é&'"`:           `"echo '********'"`,
		"MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIzNDU2Nzg5MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIzNDU2\nNzg5MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIzNDU2Nzg5\n": "********\n********\n",
		base64.URLEncoding.EncodeToString([]byte("a???b>>>c???")):                                                                      "********",
	} {
		assert.Equal(t, want, s.Text(printed))
	}
}

func BenchmarkText(b *testing.B) {
	text := strings.Repeat("Setting up passwd (1:4.13+dfsg1-1) ... password-less done\n", 1000)
	for _, count := range []int{0, 1, 100, 10000} {
		s := new(secret.Set)
		for i := range count {
			s.Add(fmt.Sprintf("password-%d", i), fmt.Sprintf("%x", rand.Uint64()))
		}
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				s.Text(text)
			}
		})
	}
}
