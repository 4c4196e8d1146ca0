package replay

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/pbkdf2"
	"crypto/sha256"
	"fmt"

	"github.com/drover/drover/journal"
)

// stretching is as many rounds as Ansible Vault takes, since a key may be a vault's password.
const stretching = 10_000

// newSeal returns the cipher of the run that has this salt.
func newSeal(key string, salt []byte) (cipher.AEAD, error) {
	derived, err := pbkdf2.Key(sha256.New, key, append([]byte("drover journal "), salt...), stretching, 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(derived)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// sealOf returns the cipher of the records that follow a run's first, or nil if they are not sealed.
func sealOf(run *record, keys []string) (cipher.AEAD, error) {
	if run.Proof == nil {
		return nil, nil
	}
	if len(keys) == 0 {
		return nil, fmt.Errorf("%w: the journal is sealed, and this run has no key or vault password", journal.ErrKey)
	}
	for _, key := range keys {
		seal, err := newSeal(key, run.Salt)
		if err != nil {
			return nil, err
		}
		if _, err := seal.Open(nil, nil, run.Proof, nil); err == nil {
			return seal, nil
		}
	}
	return nil, fmt.Errorf("%w: the journal is sealed with another key or vault password", journal.ErrKey)
}
