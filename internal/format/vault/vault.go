// Package vault reads and writes Ansible Vault's formats 1.1 and 1.2.
package vault

import (
	"bytes"
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
)

const (
	magic      = "$ANSIBLE_VAULT"
	byteMark   = "\ufeff"
	iterations = 10000
	keySize    = 32
	lineWidth  = 80
)

// Errors of Decrypt that another password can cure.
var (
	ErrNoKeys   = errors.New("Attempting to decrypt but no vault secrets found")
	ErrWrongKey = errors.New("Decryption failed (no vault secrets were found that could decrypt)")
)

var errDamaged = errors.New("the vault data is damaged")

// Key is a password and its vault id, which may be empty.
type Key struct {
	ID       string
	Password string `secret:"true"`
	// Unnamed, if not empty, limits the key to vaults with its ID. It is the id of a vault that names none.
	Unnamed string
}

// String names the key without showing its password.
func (k Key) String() string { return "vault key " + k.ID }

// Keyring is the keys of a run. As in Ansible, an id is only a hint, unless a key is limited to it.
type Keyring []Key

// IsEncrypted reports whether data starts like a vault.
func IsEncrypted(data []byte) bool {
	return bytes.HasPrefix(bytes.TrimPrefix(data, []byte(byteMark)), []byte(magic+";"))
}

// Encrypt seals plain, in format 1.2 if key has an id other than "default".
func Encrypt(plain []byte, key Key) ([]byte, error) { return EncryptSalted(plain, key, nil) }

// EncryptSalted is [Encrypt] with a result that repeats, unless salt is empty.
func EncryptSalted(plain []byte, key Key, salt []byte) ([]byte, error) {
	if key.Password == "" {
		return nil, errors.New("the vault password is empty")
	}
	if strings.ContainsAny(key.ID, ";\r\n") {
		return nil, fmt.Errorf("vault id %q holds a semicolon or a line break", key.ID)
	}
	if len(salt) == 0 {
		salt = make([]byte, keySize)
		rand.Read(salt)
	}
	stream, macKey, err := derive(key.Password, salt)
	if err != nil {
		return nil, err
	}
	padding := aes.BlockSize - len(plain)%aes.BlockSize
	sealed := slices.Concat(plain, bytes.Repeat([]byte{byte(padding)}, padding))
	stream.XORKeyStream(sealed, sealed)

	out := []byte(magic + ";1.1;AES256\n")
	if key.ID != "" && key.ID != "default" {
		out = []byte(magic + ";1.2;AES256;" + key.ID + "\n")
	}
	body := hex.AppendEncode(nil, fmt.Appendf(nil, "%x\n%x\n%x", salt, sign(macKey, sealed), sealed))
	for line := range slices.Chunk(body, lineWidth) {
		out = append(append(out, line...), '\n')
	}
	return out, nil
}

// Decrypt opens a vault with the first key that fits.
func Decrypt(data []byte, keys Keyring) ([]byte, error) {
	e, err := parse(data)
	if err != nil {
		return nil, err
	}
	if len(keys) == 0 {
		return nil, ErrNoKeys
	}
	for _, key := range keys {
		if key.Unnamed != "" && key.ID != cmp.Or(e.id, key.Unnamed) {
			continue
		}
		stream, macKey, err := derive(key.Password, e.salt)
		if err != nil {
			return nil, err
		}
		if hmac.Equal(e.mac, sign(macKey, e.sealed)) {
			stream.XORKeyStream(e.sealed, e.sealed)
			return unpad(e.sealed)
		}
	}
	return nil, ErrWrongKey
}

// Open returns data as it is, or decrypted if it is a vault.
func (k Keyring) Open(data []byte) ([]byte, error) {
	if !IsEncrypted(data) {
		return data, nil
	}
	return Decrypt(data, k)
}

type envelope struct {
	id                string // empty in format 1.1
	salt, mac, sealed []byte
}

func parse(data []byte) (envelope, error) {
	data = bytes.TrimSpace(data)
	if !IsEncrypted(data) {
		return envelope{}, errors.New("the input is not vault encrypted data")
	}
	header, body, _ := strings.Cut(string(data), "\n")
	fields := strings.Split(strings.TrimSpace(header), ";")
	if len(fields) < 3 || fields[1] != "1.1" && fields[1] != "1.2" || fields[2] != "AES256" {
		return envelope{}, errors.New("the vault's first line does not name format 1.1 or 1.2 with AES256")
	}
	inner, err := hex.DecodeString(strings.Join(strings.Fields(body), ""))
	parts := bytes.Split(inner, []byte("\n"))
	if err != nil || len(parts) != 3 {
		return envelope{}, errDamaged
	}
	for i := range parts {
		if parts[i], err = hex.AppendDecode(nil, parts[i]); err != nil {
			return envelope{}, errDamaged
		}
	}
	e := envelope{salt: parts[0], mac: parts[1], sealed: parts[2]}
	if len(fields) > 3 {
		e.id = strings.TrimSpace(fields[3])
	}
	return e, nil
}

func derive(password string, salt []byte) (stream cipher.Stream, macKey []byte, err error) {
	material, err := pbkdf2.Key(sha256.New, password, salt, iterations, 2*keySize+aes.BlockSize)
	if err != nil {
		return nil, nil, err
	}
	block, err := aes.NewCipher(material[:keySize])
	if err != nil {
		return nil, nil, err
	}
	return cipher.NewCTR(block, material[2*keySize:]), material[keySize : 2*keySize], nil
}

func sign(key, data []byte) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write(data)
	return mac.Sum(nil)
}

func unpad(data []byte) ([]byte, error) {
	if len(data) == 0 {
		return nil, errDamaged
	}
	padding := int(data[len(data)-1])
	if padding == 0 || padding > min(aes.BlockSize, len(data)) {
		return nil, errDamaged
	}
	return data[:len(data)-padding], nil
}

// Secret is an inline !vault value. It implements value.Secret and is safe for
// concurrent use.
type Secret struct {
	source string
	reveal func() (string, error)
}

// NewSecret returns a secret that is decrypted once, when it is first used.
func NewSecret(source string, keys Keyring) *Secret {
	return &Secret{source, sync.OnceValues(func() (string, error) {
		plain, err := Decrypt([]byte(source), keys)
		if err != nil {
			return "", fmt.Errorf("Attempt to use undecryptable variable: %w", err)
		}
		// Templates know the text by its address, and Go gives all one-byte conversions the same one.
		return strings.Clone(string(plain)), nil
	})}
}

// Source returns the encrypted text.
func (s *Secret) Source() string { return s.source }

// MarshalText returns the encrypted text.
func (s *Secret) MarshalText() ([]byte, error) { return []byte(s.source), nil }

// Reveal returns the plain text.
func (s *Secret) Reveal() (string, error) { return s.reveal() }
