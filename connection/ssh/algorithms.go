package ssh

import (
	"crypto/rsa"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

const certSuffix = "-cert-v01@openssh.com"

var (
	// signatures are the ones that OpenSSH trusts by default, in its order.
	signatures = []string{
		ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521,
		ssh.KeyAlgoSKED25519, ssh.KeyAlgoSKECDSA256, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256,
	}
	// authenticated ciphers use no MAC.
	authenticated = []string{ssh.CipherAES128GCM, ssh.CipherAES256GCM, ssh.CipherChaCha20Poly1305}
)

// algorithms returns a configuration with those that the options allow.
func (a *attempt) algorithms(t *trust) (_ *ssh.ClientConfig, err error) {
	config := &ssh.ClientConfig{HostKeyAlgorithms: t.preferred()}
	safe, weak := ssh.SupportedAlgorithms(), ssh.InsecureAlgorithms()
	config.KeyExchanges, err = a.config.Algorithms("kexalgorithms", inOpenSSHOrder(safe.KeyExchanges), append(weak.KeyExchanges, "curve25519-sha256@libssh.org"))
	if err != nil {
		return nil, err
	}
	config.Ciphers, err = a.config.Algorithms("ciphers", safe.Ciphers, weak.Ciphers) // AES-GCM comes first, and is the fastest.
	if err != nil {
		return nil, err
	}
	config.MACs, err = a.config.Algorithms("macs", safe.MACs, weak.MACs)
	if err == nil {
		return config, nil
	}
	// None of the allowed MACs is at hand, which leaves the ciphers that need none.
	config.Ciphers = slices.DeleteFunc(config.Ciphers, func(cipher string) bool { return !slices.Contains(authenticated, cipher) })
	if len(config.Ciphers) == 0 {
		return nil, err
	}
	return config, nil
}

// inOpenSSHOrder puts first the key exchanges that ssh does. x/crypto
// prefers P-384, which costs both ends several times as much as Curve25519.
func inOpenSSHOrder(exchanges []string) []string {
	first := []string{ssh.KeyExchangeMLKEM768X25519, ssh.KeyExchangeCurve25519, ssh.KeyExchangeECDHP256}
	first = slices.DeleteFunc(first, func(name string) bool { return !slices.Contains(exchanges, name) })
	return append(first, slices.DeleteFunc(exchanges, func(name string) bool { return slices.Contains(first, name) })...)
}

// hostKeyAlgorithms returns those that the options allow.
func (a *attempt) hostKeyAlgorithms() ([]string, error) {
	supported := ssh.SupportedAlgorithms().HostKeys
	plain := slices.DeleteFunc(slices.Clone(signatures), func(algorithm string) bool { return !slices.Contains(supported, algorithm) })
	return a.config.Algorithms("hostkeyalgorithms", withCertificates(plain), slices.Concat(supported, ssh.InsecureAlgorithms().HostKeys))
}

// keyAlgorithms returns those that the options allow a user's key to sign with.
func (a *attempt) keyAlgorithms() ([]string, error) {
	all := slices.Concat(ssh.SupportedAlgorithms().PublicKeyAuths, ssh.InsecureAlgorithms().PublicKeyAuths)
	return a.config.Algorithms("pubkeyacceptedalgorithms", withCertificates(all), nil)
}

func withCertificates(plain []string) (all []string) {
	for _, algorithm := range plain {
		all = append(all, certAlgorithm(algorithm))
	}
	return append(all, plain...)
}

func certAlgorithm(plain string) string {
	return strings.TrimSuffix(plain, "@openssh.com") + certSuffix
}

// algorithmsOf returns the signatures that a plain key can make.
func algorithmsOf(key ssh.PublicKey) []string {
	if key.Type() == ssh.KeyAlgoRSA {
		return []string{ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSA}
	}
	return []string{key.Type()}
}

// plainKey returns the key in a certificate, and any other key as it is.
func plainKey(key ssh.PublicKey) ssh.PublicKey {
	parsed, err := ssh.ParsePublicKey(key.Marshal()) // An agent's keys are only bytes.
	if err != nil {
		return key
	}
	if cert, ok := parsed.(*ssh.Certificate); ok {
		return cert.Key
	}
	return parsed
}

// checkSize enforces RequiredRSASize on a plain key. Like OpenSSH, it takes none below 1024 bits.
func (a *attempt) checkSize(key ssh.PublicKey) error {
	inner, ok := key.(ssh.CryptoPublicKey)
	if !ok {
		return nil
	}
	required := max(a.config.Int("requiredrsasize", 0), 1024)
	if public, ok := inner.CryptoPublicKey().(*rsa.PublicKey); ok && public.N.BitLen() < required {
		return fmt.Errorf("has %d bits, and RequiredRSASize is %d", public.N.BitLen(), required)
	}
	return nil
}
