package ssh

import (
	"crypto/sha256"
	"errors"
	"os"
	"regexp"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"
)

// unlockedFor is how long logins share a decrypted key.
const unlockedFor = time.Minute

// unlocked maps the digests of a key and its passphrase to the function that
// decrypts it. That is slow on purpose, and a fleet would pay for it at each host.
var unlocked sync.Map

var privateBlock = regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY-----`)

// parseKey reads a private key, and decrypts it if it needs that.
func parseKey(pem []byte, passphrase string) (ssh.Signer, error) {
	// x/crypto reads only the first block, where OpenSSL's tools may have put a curve's name or a certificate.
	if at := privateBlock.FindIndex(pem); at != nil {
		pem = pem[at[0]:]
	}
	key, err := ssh.ParsePrivateKey(pem)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); !locked || passphrase == "" {
		return key, err
	}
	id := [...][sha256.Size]byte{sha256.Sum256(pem), sha256.Sum256([]byte(passphrase))}
	decrypt, _ := unlocked.LoadOrStore(id, sync.OnceValues(func() (ssh.Signer, error) {
		defer time.AfterFunc(unlockedFor, func() { unlocked.Delete(id) })
		return ssh.ParsePrivateKeyWithPassphrase(pem, []byte(passphrase))
	}))
	return decrypt.(func() (ssh.Signer, error))()
}

// unlockKeys decrypts the keys ahead of a login, so that this does not count
// toward its timeout. The login reports those that cannot be used.
func (a *attempt) unlockKeys() {
	if a.Passphrase == "" {
		return
	}
	for _, pem := range a.Keys {
		_, _ = parseKey(pem, a.Passphrase)
	}
	paths, _ := a.keyFiles()
	for _, path := range paths {
		if pem, err := os.ReadFile(path); err == nil {
			_, _ = parseKey(pem, a.Passphrase)
		}
	}
}

func (a *attempt) keyFiles() ([]string, error) {
	return a.config.Paths("identityfile", "~/.ssh/id_rsa", "~/.ssh/id_ecdsa", "~/.ssh/id_ecdsa_sk", "~/.ssh/id_ed25519", "~/.ssh/id_ed25519_sk")
}
