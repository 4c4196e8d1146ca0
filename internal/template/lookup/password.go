package lookup

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"math/big"
	"os"
	"path"
	"strings"

	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/format/vault"
	"github.com/drover/drover/internal/template/jinja/pyrand"
)

const (
	lowercase   = "abcdefghijklmnopqrstuvwxyz"
	uppercase   = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits      = "0123456789"
	punctuation = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
	whitespace  = " \t\n\r\v\f"
	noFile      = "/dev/null"
)

// alphabets are the names of Python's string module.
var alphabets = map[string]string{
	"ascii_letters":   lowercase + uppercase,
	"ascii_lowercase": lowercase,
	"ascii_uppercase": uppercase,
	"digits":          digits,
	"hexdigits":       digits + "abcdefABCDEF",
	"octdigits":       digits[:8],
	"printable":       digits + lowercase + uppercase + punctuation + whitespace,
	"punctuation":     punctuation,
	"whitespace":      whitespace,
}

// credential is the content of a password file.
type credential struct{ password, salt, ident string }

func parseCredential(data []byte) (c credential) {
	rest, ident, _ := strings.Cut(strings.TrimRight(string(data), whitespace), " ident=")
	c.password, c.salt, _ = strings.Cut(rest, " salt=")
	c.ident = ident
	return c
}

func (c credential) line() string {
	line := c.password
	if c.salt != "" {
		line += " salt=" + c.salt
	}
	if c.ident != "" {
		line += " ident=" + c.ident
	}
	return line + "\n"
}

func password(r *Request, o *options) ([]any, error) {
	return r.eachText(func(term string) ([]any, error) {
		// The path may hold an equals sign, so options begin after it.
		name, rest, _ := strings.Cut(term, " ")
		rest, o := o.inline(rest)
		c, err := r.credential(strings.TrimSpace(name+" "+rest), o)
		if err != nil || hashScheme(o) == "" {
			return []any{c.password}, err
		}
		hash, err := r.hash(c, hashScheme(o))
		return []any{hash}, err
	})
}

// hashScheme returns how the password is to be hashed, or "" for plain text.
func hashScheme(o *options) string {
	if o.get("encrypt", false) == false {
		return ""
	}
	return o.text("encrypt", "")
}

func (r *Request) credential(name string, o *options) (credential, error) {
	fresh := newCredential(o)
	if *o.err != nil || name == noFile {
		return fresh, *o.err
	}
	if name = files.ExpandHome(name); !files.IsAbs(name) {
		name = path.Join(r.PlaybookDir(), name)
	}
	if r.Writing != nil {
		r.Writing.Lock()
		defer r.Writing.Unlock()
	}
	if !r.Files.IsFile(name) {
		// Other programs may race to create the file, and all read the winner's.
		if err := r.store(name, fresh, os.Link); err != nil && !errors.Is(err, fs.ErrExist) {
			return credential{}, err
		}
	}
	data, err := r.read(name)
	c := parseCredential(data)
	if err != nil || c.salt != "" || fresh.salt == "" {
		return c, err
	}
	return r.addSalt(name, c, fresh)
}

// addSalt gives a stored password the salt that keeps its hash the same on every run.
func (r *Request) addSalt(name string, c, fresh credential) (credential, error) {
	if data, err := r.Files.ReadFile(name); err != nil || vault.IsEncrypted(data) {
		return c, cmp.Or(err, fmt.Errorf("%s is encrypted and has no salt, which cannot be added to it", name))
	}
	c.salt, c.ident = fresh.salt, fresh.ident
	return c, r.store(name, c, os.Rename)
}

// store writes a private temporary file and has publish put it in place.
func (r *Request) store(name string, c credential, publish func(from, to string) error) error {
	if !r.Files.OnDisk(name) {
		return fmt.Errorf("cannot write %s: it is not on disk", name)
	}
	if err := os.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(path.Dir(name), ".password")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.WriteString(c.line())
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return publish(f.Name(), name)
}

func newCredential(o *options) (c credential) {
	length, letters := o.integer("length", 20), alphabet(o)
	if length < 1 || length > maxResults || len(letters) == 0 {
		o.failf("a password needs a length from 1 to %d, and at least one character to choose from", maxResults)
		return c
	}
	choose := secureChoice
	if o.has("seed") {
		choose = pyrand.FromText(o.text("seed", "")).IntN
	}
	c.password = draw(letters, length, choose)
	if scheme := hashScheme(o); scheme == "bcrypt" {
		c.salt, c.ident = newSalt(21)+".", o.text("ident", "2b") // the last character has only two bits
	} else if scheme != "" {
		c.salt = newSalt(8)
	}
	return c
}

func alphabet(o *options) (letters []rune) {
	if !o.has("chars") {
		return []rune(lowercase + uppercase + digits + ".,:-_")
	}
	specs := o.split("chars", "")
	if text, ok := o.get("chars", nil).(string); ok {
		specs = o.split("chars", ",")
		if strings.Contains(text, ",,") {
			specs = append([]string{","}, specs...)
		}
	}
	for _, spec := range specs {
		for _, r := range cmp.Or(alphabets[spec], spec) {
			if r != '"' && r != '\'' { // Ansible leaves quotes out
				letters = append(letters, r)
			}
		}
	}
	return letters
}

func newSalt(length int) string {
	return draw([]rune(lowercase+uppercase+digits+"./"), length, secureChoice)
}

func draw(letters []rune, length int, choose func(n int) int) string {
	text := make([]rune, length)
	for i := range text {
		text[i] = letters[choose(len(letters))]
	}
	return string(text)
}

func secureChoice(n int) int {
	i, _ := rand.Int(rand.Reader, big.NewInt(int64(n))) // rand.Reader never fails
	return int(i.Int64())
}
