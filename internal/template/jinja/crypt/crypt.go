// Package crypt makes the password hashes of /etc/shadow from a chosen salt.
package crypt

import (
	"cmp"
	"crypto/md5"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"hash"
	"slices"
	"strings"

	"golang.org/x/crypto/blowfish" //nolint:staticcheck // bcrypt is defined on it, and x/crypto/bcrypt takes no salt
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

func sum(h hash.Hash, parts ...[]byte) []byte {
	h.Reset()
	for _, part := range parts {
		h.Write(part)
	}
	return h.Sum(nil)
}

// cycle repeats or cuts b to n bytes.
func cycle(b []byte, n int) []byte { return slices.Repeat(b, n/len(b)+1)[:n] }

// firstDigest mixes in one of two strings for each bit of the password's length.
func firstDigest(h hash.Hash, password, magic, salt, forZero, forOne []byte) []byte {
	parts := [][]byte{password, magic, salt, cycle(sum(h, password, salt, password), len(password))}
	for n := len(password); n > 0; n >>= 1 {
		parts = append(parts, [][]byte{forZero, forOne}[n&1])
	}
	return sum(h, parts...)
}

// stretch runs the rounds that md5-crypt and sha-crypt share.
func stretch(h hash.Hash, digest, password, salt []byte, rounds int) []byte {
	for i := range rounds {
		ends := [2][]byte{digest, password}
		h.Reset()
		h.Write(ends[i&1])
		if i%3 != 0 {
			h.Write(salt)
		}
		if i%7 != 0 {
			h.Write(password)
		}
		h.Write(ends[1-i&1])
		digest = h.Sum(digest[:0])
	}
	return digest
}

// encode writes the bytes of digest at order, three at a time with the lowest bits first.
func encode(digest []byte, order []int) string {
	var out []byte
	for group := range slices.Chunk(order, 3) {
		bits := 0
		for _, i := range group {
			bits = bits<<8 | int(digest[i])
		}
		for range len(group) + 1 {
			out, bits = append(out, digits[bits&63]), bits>>6
		}
	}
	return string(out)
}

func md5Hash(password []byte, o Options) (string, error) {
	salt, err := o.salt(8)
	if err != nil {
		return "", err
	}
	if o.Rounds != 0 {
		return "", errors.New("md5 has a fixed number of rounds")
	}
	h := md5.New()
	digest := firstDigest(h, password, []byte("$1$"), salt, password[:min(1, len(password))], []byte{0})
	digest = stretch(h, digest, password, salt, 1000)
	return "$1$" + string(salt) + "$" + encode(digest, []int{0, 6, 12, 1, 7, 13, 2, 8, 14, 3, 9, 15, 4, 10, 5, 11}), nil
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
	h := newHash()
	digest := firstDigest(h, password, nil, salt, password, sum(h, password, salt, password))
	p := cycle(sum(h, slices.Repeat(password, len(password))), len(password))
	s := cycle(sum(h, slices.Repeat(salt, 16+int(digest[0]))), len(salt))
	setting := string(salt)
	if rounds != 5000 {
		setting = fmt.Sprintf("rounds=%d$%s", rounds, salt)
	}
	return "$" + id + "$" + setting + "$" + encode(stretch(h, digest, p, s, rounds), shaOrder(h.Size())), nil
}

// shaOrder takes one byte from each third of the digest in turn, rotating which comes first.
func shaOrder(size int) (order []int) {
	third, turn, tail := size/3, 1, []int{63}
	if size == sha256.Size {
		turn, tail = 2, []int{31, 30}
	}
	for i := range third {
		for j := range 3 {
			order = append(order, i+third*((i*turn+j)%3))
		}
	}
	return append(order, tail...)
}

func bcryptHash(password []byte, o Options) (string, error) {
	encoding := base64.NewEncoding("./" + digits[12:] + digits[2:12]).WithPadding(base64.NoPadding)
	text, err := o.salt(22)
	cost, ident := cmp.Or(o.Rounds, 12), cmp.Or(o.Ident, "2b")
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
	salt, err := encoding.DecodeString(string(text))
	if err != nil {
		return "", err
	}
	digest, err := bcryptDigest(append(password, 0), salt, cost)
	return fmt.Sprintf("$%s$%02d$%s%s", ident, cost, encoding.EncodeToString(salt), encoding.EncodeToString(digest)), err
}

func bcryptDigest(key, salt []byte, cost int) ([]byte, error) {
	cipher, err := blowfish.NewSaltedCipher(key, salt)
	if err != nil {
		return nil, err
	}
	for range 1 << cost {
		blowfish.ExpandKey(key, cipher)
		blowfish.ExpandKey(salt, cipher)
	}
	text := []byte("OrpheanBeholderScryDoubt")
	for block := range slices.Chunk(text, blowfish.BlockSize) {
		for range 64 {
			cipher.Encrypt(block, block)
		}
	}
	return text[:23], nil
}
