package value

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"hash"
)

// NewHash returns the hash with one of Python's names, or nil if there is none.
func NewHash(name string) hash.Hash {
	switch name {
	case "md5":
		return md5.New()
	case "sha1":
		return sha1.New()
	case "sha224":
		return sha256.New224()
	case "sha256":
		return sha256.New()
	case "sha384":
		return sha512.New384()
	case "sha512":
		return sha512.New()
	}
	return nil
}

// HashText returns what h has summed, in hexadecimal.
func HashText(h hash.Hash) string { return hex.EncodeToString(h.Sum(nil)) }

// Digest returns data's digest in hexadecimal. name must be known to [NewHash].
func Digest(name string, data []byte) string {
	h := NewHash(name)
	h.Write(data)
	return HashText(h)
}
