package ssh

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/crypto/ssh"

	"github.com/drover/drover/connection/ssh/internal/revoked"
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

// trust is what is known of one host's keys.
type trust struct {
	*attempt
	bare, name string   // without and with an unusual port
	allowed    []string // algorithms
	records    []record
	expected   []record // what KnownHostsCommand said before the host showed a key
	file       string   // where new keys go
	reread     bool     // the files are read again once the host shows a key, since a proxy may have written them
	accepted   []byte   // the key of the first exchange
	verified   atomic.Bool
	refusal    atomic.Pointer[error]
	doubtful   atomic.Bool // the key has changed, and the user goes on regardless
}

func (a *attempt) trust(ctx context.Context, r route) (t *trust, err error) {
	t = &trust{attempt: a, bare: cmp.Or(strings.ToLower(a.config.Get("hostkeyalias")), a.config.HostName())}
	if t.name = t.bare; a.config.Port() != 22 && !a.config.Has("hostkeyalias") {
		t.name = "[" + t.bare + "]:" + strconv.Itoa(a.config.Port())
	}
	if t.allowed, err = a.hostKeyAlgorithms(); err != nil {
		return nil, err
	}
	for _, key := range a.HostKeys {
		t.records = append(t.records, record{key: key, where: "the dialer's HostKeys"})
	}
	if len(t.records) > 0 {
		return t, nil
	}
	if err := t.readFiles(); err != nil {
		return nil, err
	}
	t.reread = r.byProxy
	t.expected, err = t.ask(ctx, nil)
	return t, err
}

// preferred orders the allowed algorithms so that the host shows a certificate
// if an authority could vouch for it, or else a key that is known.
func (t *trust) preferred() []string {
	records := slices.Concat(t.records, t.expected)
	hasAuthority := slices.ContainsFunc(records, func(r record) bool { return r.marker == "@cert-authority" })
	var vouched, known, others, unvouched []string
	for _, algorithm := range t.allowed {
		fits := func(r record) bool { return r.marker == "" && slices.Contains(algorithmsOf(r.key), algorithm) }
		switch isCert := strings.HasSuffix(algorithm, certSuffix); {
		case isCert && hasAuthority:
			vouched = append(vouched, algorithm)
		case isCert:
			unvouched = append(unvouched, algorithm)
		case slices.ContainsFunc(records, fits):
			known = append(known, algorithm)
		default:
			others = append(others, algorithm)
		}
	}
	return slices.Concat(vouched, known, others, unvouched)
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

// verify judges the key that the host shows. It runs again whenever the session's keys are renewed.
func (t *trust) verify(ctx context.Context, remote net.Addr, key ssh.PublicKey) error {
	if bytes.Equal(t.accepted, key.Marshal()) {
		return nil
	}
	// This is x/crypto's goroutine, and Warn and HostKeys are the caller's code.
	if err := contain.Brief(func() error { return t.judge(ctx, remote, key) }); err != nil {
		t.refusal.Store(&err)
		return err
	}
	t.accepted = key.Marshal()
	t.verified.Store(true)
	return nil
}

func (t *trust) judge(ctx context.Context, remote net.Addr, shown ssh.PublicKey) error {
	key := plainKey(shown)
	refusal := &HostKeyError{Host: t.name, Key: key}
	if err := t.checkSize(key); err != nil {
		refusal.advice = err.Error()
		return refusal
	}
	if t.reread {
		if err := t.readFiles(); err != nil {
			return err
		}
	}
	more, err := t.ask(ctx, shown)
	if err != nil {
		return err
	}
	t.records = append(t.records, more...)
	if refusal.Conflict, err = t.revokedIn(shown); err != nil {
		return finalError{err}
	}
	if refusal.Conflict != "" {
		refusal.advice = "is revoked in " + refusal.Conflict
		return refusal
	}
	if t.exempt(remote) {
		return nil
	}
	if cert, ok := shown.(*ssh.Certificate); ok && t.find("@cert-authority", cert.SignatureKey) != "" {
		err := t.checkCertificate(cert)
		if err == nil {
			return nil
		}
		refusal.advice = fmt.Sprintf("has an invalid certificate (%v) and ", err)
	}
	return t.judgePlain(refusal)
}

// judgePlain decides on a key that no authority vouches for.
func (t *trust) judgePlain(refusal *HostKeyError) error {
	if !slices.ContainsFunc(algorithmsOf(refusal.Key), func(algorithm string) bool { return slices.Contains(t.allowed, algorithm) }) {
		refusal.advice += "needs a valid certificate from a known authority, since HostKeyAlgorithms allows no such key without one"
		return refusal
	}
	knownWithoutPort := false
	for _, r := range t.records {
		switch same := sameKey(r.key, refusal.Key); {
		case r.marker != "":
		case r.portless:
			knownWithoutPort = knownWithoutPort || same
		case same:
			return nil
		case refusal.Conflict == "":
			refusal.Conflict = r.where
		}
	}
	// The server on port 22 may be another machine, so its key is no excuse for a change on this port.
	if refusal.Conflict != "" {
		return t.changed(refusal)
	}
	if knownWithoutPort {
		return nil
	}
	return t.unknown(refusal)
}

// revokedIn returns where a key, a certificate or its authority is revoked, or "".
func (t *trust) revokedIn(shown ssh.PublicKey) (string, error) {
	where := t.find("@revoked", shown)
	if cert, ok := shown.(*ssh.Certificate); ok {
		where = cmp.Or(where, t.find("@revoked", cert.Key), t.find("@revoked", cert.SignatureKey))
	}
	paths, err := t.config.Paths("revokedhostkeys")
	if where != "" || err != nil {
		return where, err
	}
	for _, path := range paths {
		listed, err := revoked.InFile(path, shown)
		if err != nil {
			return "", fmt.Errorf("no host is trusted while RevokedHostKeys cannot be read: %w", err)
		}
		if listed {
			return path, nil
		}
	}
	return "", nil
}

func (t *trust) checkCertificate(cert *ssh.Certificate) error {
	if cert.CertType != ssh.HostCert {
		return errors.New("not a host's")
	}
	allowed, err := t.config.Algorithms("casignaturealgorithms", signatures, []string{ssh.KeyAlgoRSA})
	if err != nil || !slices.Contains(allowed, cert.Signature.Format) {
		return fmt.Errorf("signed with %s, which CASignatureAlgorithms does not allow", cert.Signature.Format)
	}
	// A host's principals may be patterns, which x/crypto would take literally.
	principal := t.bare
	if i := slices.IndexFunc(cert.ValidPrincipals, func(pattern string) bool { return sshconfig.Wildcard(pattern, t.bare) }); i >= 0 {
		principal = cert.ValidPrincipals[i]
	}
	return new(ssh.CertChecker).CheckCert(principal, cert)
}

// exempt reports whether the host is this machine and need not prove it. Behind a proxy, "localhost" is another.
func (t *trust) exempt(remote net.Addr) bool {
	address, _ := remote.(*net.TCPAddr)
	return t.config.Enabled("nohostauthenticationforlocalhost") && len(t.HostKeys) == 0 && !t.config.Has("hostkeyalias") &&
		t.config.Direct() && address != nil && address.IP.IsLoopback()
}

func (t *trust) changed(refusal *HostKeyError) error {
	refusal.advice += "is not the one in " + refusal.Conflict + ". Someone may be intercepting the connection"
	if len(t.HostKeys) > 0 {
		return refusal
	}
	if t.config.Word("stricthostkeychecking") == "no" {
		t.doubtful.Store(true)
		t.warn("the host key of %s has changed; connecting without a password or forwarding", t.name)
		return nil
	}
	refusal.advice += "; if the host was given a new key, remove the old one with: ssh-keygen -R '" + t.name + "'"
	return refusal
}

func (t *trust) unknown(refusal *HostKeyError) error {
	if policy := t.config.Word("stricthostkeychecking"); policy != "no" && policy != "accept-new" {
		refusal.advice += "is not known. Check that fingerprint and add the key to " + cmp.Or(t.file, "a known_hosts file") +
			", by logging in once with ssh, or set StrictHostKeyChecking=accept-new"
		if t.config.Word("verifyhostkeydns") == "yes" {
			return sshconfig.Unsupportedf("%w. VerifyHostKeyDNS has no effect", refusal)
		}
		return refusal
	}
	if t.file == "" {
		refusal.advice += "is not known, and UserKnownHostsFile=none accepts no new key. To keep no record, name /dev/null"
		return refusal
	}
	if err := t.remember(refusal.Key); err != nil {
		t.warn("cannot record the host key of %s: %v", t.name, err)
	}
	return nil
}
