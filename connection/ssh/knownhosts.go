package ssh

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/drover/drover/connection/ssh/internal/sshconfig"
	"github.com/drover/drover/internal/posix/shell"
)

// A record is a line of known_hosts that names the host.
type record struct {
	marker   string // "", "@cert-authority" or "@revoked"
	key      ssh.PublicKey
	where    string
	portless bool // it names the host without its unusual port, so it can vouch but not conflict
}

// readFiles replaces the host's records with those in the user's and the system's files.
func (t *trust) readFiles() error {
	own, err := t.config.Paths("userknownhostsfile", "~/.ssh/known_hosts", "~/.ssh/known_hosts2")
	global, globalErr := t.config.Paths("globalknownhostsfile", "/etc/ssh/ssh_known_hosts", "/etc/ssh/ssh_known_hosts2")
	if err = cmp.Or(err, globalErr); err != nil {
		return finalError{err}
	}
	if len(own) > 0 {
		t.file = own[0]
	}
	t.records = nil
	for _, path := range append(own, global...) {
		text, err := t.config.ReadOptional(path)
		if err != nil {
			return fmt.Errorf("reading known hosts: %w", err)
		}
		t.records = append(t.records, t.parse(path, text)...)
	}
	return nil
}

// parse returns the host's records. Like OpenSSH, and unlike the knownhosts
// package, it passes over lines that it does not understand.
func (t *trust) parse(source string, text []byte) (records []record) {
	for i, line := range strings.Split(string(text), "\n") {
		var r record
		fields := strings.Fields(line)
		if len(fields) > 0 && fields[0][0] == '@' {
			r.marker, fields = fields[0], fields[1:]
		}
		if len(fields) < 3 || fields[0][0] == '#' {
			continue
		}
		if r.portless = !names(fields[0], t.name); r.portless && (t.bare == t.name || !names(fields[0], t.bare)) {
			continue
		}
		blob, _ := base64.StdEncoding.DecodeString(fields[2])
		var err error
		if r.key, err = ssh.ParsePublicKey(blob); err == nil {
			r.where = fmt.Sprintf("%s line %d", source, i+1)
			records = append(records, r)
		}
	}
	return records
}

// names reports whether the first field of a known_hosts line covers host.
func names(field, host string) bool {
	hashed, ok := strings.CutPrefix(field, "|1|")
	if !ok {
		return sshconfig.MatchList(strings.ToLower(field), host)
	}
	salt, sum, _ := strings.Cut(hashed, "|")
	key, _ := base64.StdEncoding.DecodeString(salt)
	mac := hmac.New(sha1.New, key)
	mac.Write([]byte(host))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil)) == sum
}

// ask returns the records that KnownHostsCommand prints. It is asked twice: with no key, to
// learn which kind to ask the host for, and then about the key that the host has shown.
func (t *trust) ask(ctx context.Context, shown ssh.PublicKey) (records []record, _ error) {
	if len(t.HostKeys) > 0 || !t.config.Names("knownhostscommand") {
		return nil, nil
	}
	argv, err := t.config.Argv("knownhostscommand", t.tokens(shown))
	if err != nil {
		return nil, finalError{err}
	}
	if _, err := os.Stat(argv[0]); errors.Is(err, fs.ErrNotExist) || !filepath.IsAbs(argv[0]) { // An uninstalled client leaves its line behind.
		if shown != nil {
			t.warn("going on without KnownHostsCommand, as ssh does: %s is not the full path of a file", argv[0])
		}
		return nil, nil
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.Cancel = func() error { return shell.KillTree(cmd.Process) }
	cmd.WaitDelay = time.Second
	err = shell.Start(cmd)
	if err == nil {
		err = cmd.Wait()
	}
	if err != nil {
		if said := shell.Printable(string(stderr.Next(1024))); said != "" {
			err = fmt.Errorf("%w: %s", err, said)
		}
		return nil, fmt.Errorf("KnownHostsCommand failed: %w", err)
	}
	for _, r := range t.parse("KnownHostsCommand's output", stdout.Bytes()) {
		if !r.portless { // It was asked about the name with its port.
			records = append(records, r)
		}
	}
	return records, nil
}

// tokens returns those that only KnownHostsCommand has.
func (t *trust) tokens(key ssh.PublicKey) map[string]string {
	if key == nil {
		return map[string]string{"H": t.name, "I": "ORDER", "t": "NONE", "f": "NONE", "K": "NONE"}
	}
	return map[string]string{
		"H": t.name, "I": "HOSTNAME", "t": key.Type(), "f": t.fingerprint(plainKey(key)), "K": base64.StdEncoding.EncodeToString(key.Marshal()),
	}
}

var fingerprintHashes = map[string]func() hash.Hash{"sha1": sha1.New, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New}

// fingerprint returns that of key, as FingerprintHash asks for it.
func (t *trust) fingerprint(key ssh.PublicKey) string {
	name := cmp.Or(t.config.Word("fingerprinthash"), "sha256")
	if name == "md5" {
		return "MD5:" + ssh.FingerprintLegacyMD5(key)
	}
	digest := fingerprintHashes[name]()
	digest.Write(key.Marshal())
	return strings.ToUpper(name) + ":" + base64.RawStdEncoding.EncodeToString(digest.Sum(nil))
}

// remember appends key in one write, so that parallel dials do not mix their lines.
func (t *trust) remember(key ssh.PublicKey) error {
	if t.file == os.DevNull {
		return nil
	}
	if strings.ContainsAny(t.name, "*?!,#@| \t\r\n") {
		return errors.New("its name would be read as a pattern")
	}
	line := t.name
	if t.config.Word("hashknownhosts") == "yes" {
		line = knownhosts.HashHostname(line)
	}
	if old, _ := os.ReadFile(t.file); len(old) > 0 && old[len(old)-1] != '\n' {
		line = "\n" + line
	}
	if err := os.MkdirAll(filepath.Dir(t.file), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(t.file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(line + " " + string(ssh.MarshalAuthorizedKey(key)))
	return errors.Join(err, f.Close())
}
