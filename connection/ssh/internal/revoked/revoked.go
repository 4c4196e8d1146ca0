// Package revoked reads the files of RevokedHostKeys: lists of public keys, and
// the binary key revocation lists that "ssh-keygen -k" makes.
package revoked

import (
	"bytes"
	"fmt"
	"os"

	"golang.org/x/crypto/ssh"
)

// InFile reports whether the file revokes key. A certificate is revoked with its key and
// with its authority. A file that is not understood in full is an error.
func InFile(path string, key ssh.PublicKey) (bool, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return false, err
	}
	s := subject{keys: [][]byte{key.Marshal()}}
	if cert, ok := key.(*ssh.Certificate); ok {
		s = subject{keys: [][]byte{cert.Key.Marshal(), cert.SignatureKey.Marshal()}, cert: cert}
	}
	search := s.inText
	if bytes.HasPrefix(data, []byte(magic)) {
		search = s.inKRL
	}
	found, err := search(data)
	if err != nil {
		return false, fmt.Errorf("%s: %w", path, err)
	}
	return found, nil
}

// A subject is what a list is searched for.
type subject struct {
	keys [][]byte // plain, in the wire's form
	cert *ssh.Certificate
}

func (s subject) inText(text []byte) (found bool, _ error) {
	for i, line := range bytes.Split(bytes.TrimPrefix(text, []byte("\ufeff")), []byte("\n")) {
		if line = bytes.TrimSpace(line); len(line) == 0 || line[0] == '#' {
			continue
		}
		listed, _, _, _, err := ssh.ParseAuthorizedKey(line)
		if err != nil {
			return false, fmt.Errorf("line %d is not a public key", i+1)
		}
		if cert, ok := listed.(*ssh.Certificate); ok {
			listed = cert.Key
		}
		found = found || s.hasKey(listed.Marshal(), bytes.Clone)
	}
	return found, nil
}

// hasKey reports whether one of the subject's keys comes to listed in the given form.
func (s subject) hasKey(listed []byte, form func(key []byte) []byte) bool {
	for _, key := range s.keys {
		if bytes.Equal(form(key), listed) {
			return true
		}
	}
	return false
}
