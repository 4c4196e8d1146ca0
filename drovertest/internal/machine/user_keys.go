package machine

import (
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"math/big"
	"path"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/run/ability"
)

func keyPath(home, file string) string {
	if path.IsAbs(file) {
		return file
	}
	return home + "/" + file
}

func (t *turn) userKey(file string) ability.UserKey {
	public := t.own().Lstat(file + ".pub")
	key := ability.UserKey{
		File: file, Exists: public.Exists || t.own().Lstat(file).Exists, Public: strings.TrimSpace(string(public.Content)),
	}
	parsed, comment, _, _, err := ssh.ParseAuthorizedKey(public.Content)
	if err != nil {
		return key
	}
	kind, bits := "ED25519", 256
	if held, ok := parsed.(ssh.CryptoPublicKey); ok {
		switch held := held.CryptoPublicKey().(type) {
		case *rsa.PublicKey:
			kind, bits = "RSA", held.N.BitLen()
		case *ecdsa.PublicKey:
			kind, bits = "ECDSA", held.Params().BitSize
		}
	}
	key.Fingerprint = fmt.Sprintf("%d %s %s (%s)", bits, ssh.FingerprintSHA256(parsed), cmp.Or(comment, "no comment"), kind)
	return key
}

// makeKey writes a public key that is well-formed, and beside it a file that is no key.
func (e userEdit) makeKey(name string, k ability.NewKey) error {
	user := e.users.named(e.name)
	file := keyPath(user[pwHome], name)
	if e.userKey(file).Exists && !k.Replace {
		return nil
	}
	made, err := newPublicKey(k.Type, k.Bits)
	if err != nil {
		return err
	}
	public, err := ssh.NewPublicKey(made)
	if err != nil {
		return err
	}
	with := func(mode remote.Mode) remote.Attrs {
		attrs := ownedBy(user)
		attrs.Mode = mode
		return attrs
	}
	line := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(public))) + " " + cmp.Or(k.Comment, "ansible-generated on "+e.hostname()) + "\n"
	changes := []remote.Change{
		{Op: remote.Write, Path: file, Content: strings.NewReader("a simulated private key\n"), Attrs: with("0600")},
		{Op: remote.Write, Path: file + ".pub", Content: strings.NewReader(line), Attrs: with("0644")},
	}
	if dir := path.Dir(file); !e.exists(dir) && e.exists(path.Dir(dir)) {
		changes = append([]remote.Change{{Op: remote.Mkdir, Path: dir, Attrs: with("go-rwx")}}, changes...)
	}
	if err := e.own().Apply(changes...); err != nil {
		return reject(1, "%v", err)
	}
	return nil
}

func newPublicKey(kind string, bits int) (crypto.PublicKey, error) {
	const fewestBits, mostBits = 1024, 16384
	curve := map[int]elliptic.Curve{0: elliptic.P256(), 256: elliptic.P256(), 384: elliptic.P384(), 521: elliptic.P521()}[bits]
	switch {
	case kind == "ed25519":
		public, _, err := ed25519.GenerateKey(nil)
		return public, err
	case kind == "ecdsa" && curve != nil:
		private, err := ecdsa.GenerateKey(curve, rand.Reader)
		if err != nil {
			return nil, err
		}
		return private.Public(), nil
	case kind == "rsa" && (bits == 0 || fewestBits <= bits && bits <= mostBits):
		// To find primes would take longer than a whole test.
		lowest := new(big.Int).Lsh(big.NewInt(1), uint(cmp.Or(bits, 3072)-1))
		n, err := rand.Int(rand.Reader, lowest)
		if err != nil {
			return nil, err
		}
		return &rsa.PublicKey{N: n.SetBit(n.Add(n, lowest), 0, 1), E: 65537}, nil
	}
	return nil, reject(1, "ssh-keygen: no key has the type %s and %d bits", kind, bits)
}
