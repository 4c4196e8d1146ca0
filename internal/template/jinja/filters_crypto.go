package jinja

import (
	"crypto/sha1"
	"crypto/sha3"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"hash"
	"strings"

	"golang.org/x/crypto/blake2b"
	"golang.org/x/crypto/blake2s"

	"github.com/drover/drover/internal/format/vault"
	"github.com/drover/drover/internal/template/jinja/crypt"
	"github.com/drover/drover/internal/value"
)

func cryptoFilters() table {
	fixed := func(algorithm string) *builtin { return onValue(func(v any) string { return hexDigest(algorithm, v) }) }
	return table{
		"md5": fixed("md5"), "sha1": fixed("sha1"), "checksum": fixed("sha1"),
		"hash":          def("hashtype?", func(c *call) any { return hexDigest(c.string("hashtype", "sha1"), c.self) }),
		"to_uuid":       def("namespace?", toUUID),
		"password_hash": def("hashtype? salt? salt_size? rounds? ident?", passwordHash),
		"vault":         def("secret salt? vault_id? wrap_object?", sealVault),
		"unvault":       def("secret vault_id?", openVault),
	}
}

func newHash(algorithm string) hash.Hash {
	name := strings.NewReplacer("sha-", "sha", "-", "_").Replace(strings.ToLower(algorithm))
	if h := value.NewHash(name); h != nil {
		return h
	}
	switch name {
	case "sha512_224":
		return sha512.New512_224()
	case "sha512_256":
		return sha512.New512_256()
	case "sha3_224":
		return sha3.New224()
	case "sha3_256":
		return sha3.New256()
	case "sha3_384":
		return sha3.New384()
	case "sha3_512":
		return sha3.New512()
	case "blake2b":
		return must(blake2b.New512(nil))
	case "blake2s":
		return must(blake2s.New256(nil))
	}
	panic(failure{fmt.Errorf("unsupported hash type %s", algorithm)})
}

func hexDigest(algorithm string, v any) string {
	h := newHash(algorithm)
	h.Write([]byte(text(v)))
	return value.HashText(h)
}

// toUUID makes a version 5 UUID, by default in the namespace that Ansible documents.
func toUUID(c *call) any {
	name := c.string("namespace", "361E6D51-FAEC-444A-9079-341386DA8E2E")
	space, err := hex.DecodeString(strings.NewReplacer("-", "", "{", "", "}", "", "urn:uuid:", "").Replace(name))
	if err != nil || len(space) != 16 {
		failf("the namespace %s is not a UUID", repr(name))
	}
	id := sha1.Sum(append(space, text(c.self)...))
	id[6], id[8] = id[6]&0x0f|0x50, id[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:16])
}

func passwordHash(c *call) any {
	optional := func(name string) string { return choose(c.arg(name) == nil, "", text(c.arg(name))) }
	if optional("salt") == "" {
		c.noteImpure()
	}
	return must(crypt.Hash(asString(c.self), crypt.Options{
		Scheme: c.string("hashtype", "sha512"), Salt: optional("salt"), Ident: optional("ident"),
		SaltSize: c.int("salt_size", 0), Rounds: c.looseInt("rounds", 0),
	}))
}

func vaultKey(c *call) vault.Key {
	key := vault.Key{ID: "filter_default", Password: string(textBytes(c.arg("secret")))}
	if id := c.arg("vault_id"); id != nil {
		key.ID = text(id)
	}
	return key
}

func sealVault(c *call) any {
	if c.flag("wrap_object", false) {
		failf("the argument wrap_object is not supported")
	}
	var salt []byte
	if given := c.arg("salt"); given != nil {
		if !truthy(given) {
			failf("the salt is empty")
		}
		salt = []byte(text(given))
	} else {
		c.noteImpure()
	}
	return string(must(vault.EncryptSalted(textBytes(c.self), vaultKey(c), salt)))
}

func openVault(c *call) any {
	return string(must(vault.Keyring{vaultKey(c)}.Open(textBytes(c.self))))
}
