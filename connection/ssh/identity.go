package ssh

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/drover/drover/internal/posix/shell"
)

// signers lists the keys to try: the configured ones, the agent's, then those in the default places.
func (c *credentials) signers() ([]ssh.Signer, error) {
	defer c.clock.pause()() // An agent may have to be unlocked first.
	held := c.agentSigners()
	keys := slices.Clone(c.Signers)
	for i, pem := range c.Keys {
		key, err := parseKey(pem, c.Passphrase)
		keys = c.keep(keys, key, fmt.Sprintf("Keys[%d]", i), err)
	}
	paths, err := c.keyFiles()
	certs, certErr := c.config.Paths("certificatefile")
	if err = errors.Join(err, certErr); err != nil {
		c.badSetting = true
		return nil, err
	}
	only := c.config.Enabled("identitiesonly")
	if !only && !c.config.Has("identityfile") {
		keys = append(keys, held...)
	}
	for _, path := range paths {
		key, err := c.load(path, held)
		if _, isCert := readPublic(path).(*ssh.Certificate); isCert && err != nil { // Its key is another of the files.
			certs = append(certs, path)
			continue
		}
		certs = append(certs, strings.TrimSuffix(path, ".pub")+"-cert.pub")
		if c.config.Has("identityfile") || !errors.Is(err, fs.ErrNotExist) {
			keys = c.keep(keys, key, path, err)
		}
	}
	if !only {
		keys = append(keys, held...)
	}
	c.keys, err = c.offers(certified(keys, held, certs))
	return c.keys, err
}

func (c *credentials) keep(keys []ssh.Signer, key ssh.Signer, name string, err error) []ssh.Signer {
	if err != nil {
		c.cannotUse("the key "+name, err)
		return keys
	}
	return append(keys, key)
}

func (c *credentials) cannotUse(what string, err error) {
	err = fmt.Errorf("cannot use %s: %w", what, err)
	c.problems = append(c.problems, err.Error())
	if shell.OutOfDescriptors(err) {
		c.shortage = err
	}
}

// load reads a private key, or finds it in the agent by its public half.
func (c *credentials) load(path string, held []ssh.Signer) (ssh.Signer, error) {
	text, err := os.ReadFile(path)
	var key ssh.Signer
	if err == nil {
		if key, err = parseKey(text, c.Passphrase); err == nil {
			return key, nil
		}
	}
	public := cmp.Or(readPublic(path), readPublic(path+".pub"))
	locked, isLocked := errors.AsType[*ssh.PassphraseMissingError](err)
	if isLocked && locked.PublicKey != nil {
		public = locked.PublicKey
	}
	if i := indexOf(held, public); i >= 0 {
		return held[i], nil
	}
	if public != nil && strings.HasPrefix(public.Type(), "sk-") {
		c.tokenKey = true
	} else if bytes.Contains(text, []byte("PRIVATE KEY")) && !isLocked && !errors.Is(err, x509.IncorrectPasswordError) {
		c.foreignKey = true
	}
	return nil, err
}

// readPublic returns the key or certificate in a file, or nil.
func readPublic(path string) ssh.PublicKey {
	text, _ := os.ReadFile(path)
	key, _, _, _, _ := ssh.ParseAuthorizedKey(text)
	return key
}

func indexOf(keys []ssh.Signer, public ssh.PublicKey) int {
	return slices.IndexFunc(keys, func(key ssh.Signer) bool { return public != nil && sameKey(key.PublicKey(), public) })
}

// certified puts before each key its certificates among those in paths. An agent may hold one without its key.
func certified(keys, held []ssh.Signer, paths []string) []ssh.Signer {
	for _, path := range paths {
		cert, ok := readPublic(path).(*ssh.Certificate)
		if !ok {
			continue
		}
		if i := indexOf(keys, cert.Key); i >= 0 {
			if signer, err := ssh.NewCertSigner(cert, keys[i]); err == nil {
				keys = slices.Insert(keys, i, signer)
			}
		} else if i := indexOf(held, cert); i >= 0 {
			keys = slices.Insert(keys, 0, held[i])
		}
	}
	return keys
}

// offers drops the keys that come twice or that the options rule out, and prepares the rest for the handshake.
func (c *credentials) offers(keys []ssh.Signer) (kept []ssh.Signer, _ error) {
	allowed, err := c.keyAlgorithms()
	if err != nil {
		c.badSetting = true
		return nil, err
	}
	for _, key := range keys {
		if indexOf(kept, key.PublicKey()) >= 0 {
			continue
		}
		o := &offer{Signer: key, credentials: c, algorithms: usable(key, allowed), position: len(kept)}
		if err := c.checkSize(plainKey(key.PublicKey())); err != nil {
			c.cannotUse(o.name(), fmt.Errorf("it %w", err))
		} else if len(o.algorithms) > 0 {
			kept = append(kept, o)
		}
	}
	return kept, nil
}

// usable returns the signatures that key can make and the options allow.
func usable(key ssh.Signer, allowed []string) []string {
	plain := plainKey(key.PublicKey())
	able := []string{plain.Type()}
	switch key := key.(type) {
	case ssh.MultiAlgorithmSigner:
		able = slices.Clone(key.Algorithms())
	case ssh.AlgorithmSigner:
		able = algorithmsOf(plain)
	}
	return slices.DeleteFunc(able, func(algorithm string) bool {
		if strings.HasSuffix(key.PublicKey().Type(), certSuffix) {
			algorithm = certAlgorithm(algorithm)
		}
		return !slices.Contains(allowed, algorithm)
	})
}

// An offer is a key as the handshake sees it.
type offer struct {
	ssh.Signer
	credentials *credentials
	algorithms  []string
	position    int // in the credentials' keys
}

func (o *offer) name() string { return "the key " + ssh.FingerprintSHA256(plainKey(o.PublicKey())) }

func (o *offer) Algorithms() []string { return o.algorithms }

func (o *offer) SignWithAlgorithm(random io.Reader, data []byte, algorithm string) (signature *ssh.Signature, err error) {
	c := o.credentials
	defer c.clock.pause()()
	if chooser, ok := o.Signer.(ssh.AlgorithmSigner); ok {
		signature, err = chooser.SignWithAlgorithm(random, data, algorithm)
	} else {
		signature, err = o.Sign(random, data)
	}
	if err == nil {
		return signature, nil
	}
	if c.wire.err() != nil {
		return nil, fmt.Errorf("the server did not wait for %s to sign", o.name())
	}
	c.cannotUse(o.name(), err)
	c.untried = c.keys[o.position+1:]
	return nil, errWithheld
}
