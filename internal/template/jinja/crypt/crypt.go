// Package crypt makes the password hashes of /etc/shadow from a chosen salt, with
// Ansible's options and defaults. The algorithms are those of github.com/go-crypt/x.
package crypt

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"fmt"
	"hash"
	"strings"

	"github.com/go-crypt/x/bcrypt"
	"github.com/go-crypt/x/crypt"
)

// Options choose a hash. Zero fields take Ansible's defaults.
type Options struct {
	Scheme   string // sha512, sha256 or md5, each also with _crypt; bcrypt or blowfish
	Salt     string // random if empty
	SaltSize int    // of a random salt
	Rounds   int    // for bcrypt, the cost
	Ident    string // bcrypt's version, such as 2b
}

// Limits that keep one hash to some seconds.
const (
	maxRounds   = 10_000_000
	maxCost     = 17
	maxPassword = 511
)

// impliedRounds are those of a SHA hash that names none.
const impliedRounds = 5000

const digits = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

// Hash returns the hash of password, as $scheme$salt$digest.
func Hash(password string, o Options) (string, error) {
	if len(password) > maxPassword || strings.Contains(password, "\x00") {
		return "", fmt.Errorf("a password may have at most %d bytes, and no NUL", maxPassword)
	}
	switch strings.TrimSuffix(o.Scheme, "_crypt") {
	case "sha512":
		return shaHash([]byte(password), o, "6", sha512.New, 656000)
	case "sha256":
		return shaHash([]byte(password), o, "5", sha256.New, 535000)
	case "md5":
		return md5Hash([]byte(password), o)
	case "bcrypt", "blowfish":
		return bcryptHash([]byte(password), o)
	}
	return "", fmt.Errorf("unknown password hash %q: use sha512, sha256, md5 or bcrypt", o.Scheme)
}

func (o Options) salt(longest int) ([]byte, error) {
	if strings.Trim(o.Salt, digits) != "" {
		return nil, errors.New("invalid characters in salt")
	}
	if len(o.Salt) > longest || o.SaltSize < 0 || o.SaltSize > longest {
		return nil, fmt.Errorf("invalid salt size: at most %d characters are allowed", longest)
	}
	if o.Salt != "" {
		return []byte(o.Salt), nil
	}
	salt := make([]byte, cmp.Or(o.SaltSize, longest))
	rand.Read(salt)
	for i, b := range salt {
		salt[i] = digits[b%64]
	}
	return salt, nil
}

func md5Hash(password []byte, o Options) (string, error) {
	salt, err := o.salt(8)
	if err != nil {
		return "", err
	}
	if o.Rounds != 0 {
		return "", errors.New("md5 has a fixed number of rounds")
	}
	return fmt.Sprintf("$1$%s$%s", salt, crypt.KeyMD5Crypt(password, salt)), nil
}

func shaHash(password []byte, o Options, id string, newHash func() hash.Hash, defaultRounds int) (string, error) {
	salt, err := o.salt(16)
	if err != nil {
		return "", err
	}
	rounds := cmp.Or(o.Rounds, defaultRounds)
	if rounds < 1000 || rounds > maxRounds {
		return "", fmt.Errorf("rounds must be from 1000 to %d", maxRounds)
	}
	setting := string(salt)
	if rounds != impliedRounds {
		setting = fmt.Sprintf("rounds=%d$%s", rounds, salt)
	}
	return fmt.Sprintf("$%s$%s$%s", id, setting, crypt.KeySHACrypt(newHash, password, salt, rounds)), nil
}

func bcryptHash(password []byte, o Options) (string, error) {
	text, err := o.salt(22)
	cost := cmp.Or(o.Rounds, 12)
	ident := cmp.Or(o.Ident, "2b")
	switch {
	case err != nil:
		return "", err
	case len(text) != 22:
		return "", errors.New("invalid salt size: bcrypt needs exactly 22 characters")
	case cost < 4 || cost > maxCost:
		return "", fmt.Errorf("rounds must be from 4 to %d for bcrypt", maxCost)
	case ident != "2a" && ident != "2b" && ident != "2y":
		return "", errors.New("ident must be 2a, 2b or 2y")
	}
	salt, err := bcrypt.Base64Decode(text)
	if err != nil {
		return "", err
	}
	digest, err := bcrypt.Key(password, salt, cost)
	if err != nil {
		return "", err
	}
	// The salt is encoded afresh, as its last character has bits that do not count.
	return fmt.Sprintf("$%s$%02d$%s%s", ident, cost, bcrypt.Base64Encode(salt), digest), nil
}
