package ssh

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/drover/drover/connection/ssh/internal/sshconfig"
	"github.com/drover/drover/internal/safety/contain"
)

// A HostKeyError reports a host that could not prove who it is. No credential was sent to it.
type HostKeyError struct {
	// Host is the name that was looked up, as known_hosts writes it.
	Host string
	// Key is the key that the host showed.
	Key ssh.PublicKey
	// Conflict tells where another key is recorded, or this one revoked. It is empty for an unknown host.
	Conflict string

	advice string
}

func (e *HostKeyError) Error() string {
	return fmt.Sprintf("Host key verification failed: the %s key of %s, %s, %s", e.Key.Type(), e.Host, ssh.FingerprintSHA256(e.Key), e.advice)
}

// A record is a line of known_hosts that names the host.
type record struct {
	marker   string // "", "@cert-authority" or "@revoked"
	key      ssh.PublicKey
	where    string
	portless bool // it names the host without its unusual port, so it can vouch but not conflict
}

// trust is what is known of one host's keys.
type trust struct {
	*attempt
	bare, name string // without and with an unusual port
	records    []record
	file       string // where new keys go
	accepted   []byte // the key of the first exchange
	verified   atomic.Bool
	doubtful   atomic.Bool // the key has changed, and the user goes on regardless
}

func (a *attempt) trust() (*trust, error) {
	t := &trust{attempt: a, bare: cmp.Or(strings.ToLower(a.config.Get("hostkeyalias")), a.config.HostName())}
	if t.name = t.bare; a.config.Port() != 22 && !a.config.Has("hostkeyalias") {
		t.name = "[" + t.bare + "]:" + strconv.Itoa(a.config.Port())
	}
	for _, key := range a.HostKeys {
		t.records = append(t.records, record{key: key, where: "the dialer's HostKeys"})
	}
	if len(t.records) > 0 {
		return t, nil
	}
	own, err := a.config.Paths("userknownhostsfile", "~/.ssh/known_hosts", "~/.ssh/known_hosts2")
	global, globalErr := a.config.Paths("globalknownhostsfile", "/etc/ssh/ssh_known_hosts", "/etc/ssh/ssh_known_hosts2")
	if len(own) > 0 {
		t.file = own[0]
	}
	for _, path := range append(own, global...) {
		err = cmp.Or(err, t.read(path))
	}
	return t, cmp.Or(err, globalErr)
}

// read collects the host's records. Like OpenSSH, and unlike the knownhosts
// package, it passes over lines that it does not understand.
func (t *trust) read(path string) error {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("reading known hosts: %w", err)
	}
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
		if r.key, err = ssh.ParsePublicKey(blob); err == nil {
			r.where = fmt.Sprintf("%s line %d", path, i+1)
			t.records = append(t.records, r)
		}
	}
	return nil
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

// algorithms puts first those for which a key is known, so that the host shows
// that one, and asks for a certificate only if an authority could vouch for it.
func (t *trust) algorithms() []string {
	plain := []string{ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256}
	var certs, known, others []string
	for _, algorithm := range plain {
		keyType := algorithm
		if strings.HasPrefix(algorithm, "rsa-") {
			keyType = ssh.KeyAlgoRSA
		}
		if slices.ContainsFunc(t.records, func(r record) bool { return r.marker == "@cert-authority" }) {
			certs = append(certs, algorithm+"-cert-v01@openssh.com")
		}
		if slices.ContainsFunc(t.records, func(r record) bool { return r.marker == "" && r.key.Type() == keyType }) {
			known = append(known, algorithm)
		} else {
			others = append(others, algorithm)
		}
	}
	return slices.Concat(certs, known, others)
}

// find returns where key is recorded under marker, or "".
func (t *trust) find(marker string, key ssh.PublicKey) string {
	for _, r := range t.records {
		if r.marker == marker && sameKey(r.key, key) {
			return r.where
		}
	}
	return ""
}

func sameKey(a, b ssh.PublicKey) bool { return bytes.Equal(a.Marshal(), b.Marshal()) }

// verify is the HostKeyCallback. It runs again whenever the session's keys are renewed.
func (t *trust) verify(_ string, _ net.Addr, key ssh.PublicKey) error {
	if bytes.Equal(t.accepted, key.Marshal()) {
		return nil
	}
	// This is x/crypto's goroutine, and Warn and HostKeys are the caller's code.
	if err := contain.Brief(func() error { return t.judge(key) }); err != nil {
		return err
	}
	t.accepted = key.Marshal()
	t.verified.Store(true)
	return nil
}

func (t *trust) judge(key ssh.PublicKey) error {
	cert, _ := key.(*ssh.Certificate)
	revoked := t.find("@revoked", key)
	if cert != nil {
		key = cert.Key
		revoked = cmp.Or(revoked, t.find("@revoked", key), t.find("@revoked", cert.SignatureKey))
	}
	refusal := &HostKeyError{Host: t.name, Key: key}
	if revoked != "" {
		refusal.Conflict, refusal.advice = revoked, "is revoked in "+revoked
		return refusal
	}
	if t.find("", key) != "" || t.exempt() {
		return nil
	}
	if cert != nil && t.find("@cert-authority", cert.SignatureKey) != "" {
		err := new(ssh.CertChecker).CheckCert(t.bare, cert)
		if err == nil && cert.CertType == ssh.HostCert {
			return nil
		}
		refusal.advice = fmt.Sprintf("has an invalid certificate (%v) and ", cmp.Or(err, errors.New("not a host's")))
	}
	if i := slices.IndexFunc(t.records, func(r record) bool { return r.marker == "" && !r.portless }); i >= 0 {
		refusal.Conflict = t.records[i].where
		return t.changed(refusal)
	}
	return t.unknown(refusal)
}

func (t *trust) exempt() bool {
	host := t.config.HostName()
	return len(t.HostKeys) == 0 && t.config.Word("nohostauthenticationforlocalhost") == "yes" &&
		(host == "localhost" || net.ParseIP(host).IsLoopback())
}

func (t *trust) changed(refusal *HostKeyError) error {
	refusal.advice += "is not the one in " + refusal.Conflict + ". Someone may be intercepting the connection"
	if len(t.HostKeys) > 0 {
		return refusal
	}
	if t.config.Word("stricthostkeychecking") == "no" {
		t.doubtful.Store(true)
		t.warn("the host key of %s has changed; connecting without a password or agent forwarding", t.name)
		return nil
	}
	refusal.advice += "; if the host was given a new key, remove the old one with: ssh-keygen -R '" + t.name + "'"
	return refusal
}

func (t *trust) unknown(refusal *HostKeyError) error {
	if policy := t.config.Word("stricthostkeychecking"); policy != "no" && policy != "accept-new" {
		refusal.advice += "is not known. Check that fingerprint and add the key to " + cmp.Or(t.file, "a known_hosts file") +
			", by logging in once with ssh, or set StrictHostKeyChecking=accept-new"
		return refusal
	}
	if err := t.remember(refusal.Key); err != nil {
		t.warn("cannot record the host key of %s: %v", t.name, err)
	}
	return nil
}

// remember appends key in one write, so that parallel dials do not mix their lines.
func (t *trust) remember(key ssh.PublicKey) error {
	if t.file == "" || t.file == os.DevNull {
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
