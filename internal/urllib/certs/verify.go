// Package certs judges a server's certificate as Python's OpenSSL does, against the authorities that Ansible would trust.
package certs

import (
	"bytes"
	"context"
	"crypto/rsa"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
)

// A Verdict says how final an [Error] is.
type Verdict int

const (
	// Refused is for a certificate that no Python takes.
	Refused Verdict = iota
	// Weak is for one with a key or a signature that only old versions take.
	Weak
	// Unjudged is for one that crypto/x509 cannot judge.
	Unjudged
)

// An Error reports a certificate that is not accepted.
type Error struct {
	Verdict Verdict
	Reason  string
}

func (e *Error) Error() string {
	return "[SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed: " + e.Reason
}

// A Verifier judges certificates against a Store. It is not safe for concurrent use.
type Verifier struct {
	store Store
	roots *x509.CertPool
	count int
	// unread are the authorities that OpenSSL reads and crypto/x509 does not, in DER.
	unread [][]byte
}

// NewVerifier reads the store's cheap part. The rest is read only for a certificate that needs it.
func NewVerifier(ctx context.Context, store Store) (*Verifier, error) {
	v := &Verifier{store: store}
	return v, v.load(ctx, false)
}

func (v *Verifier) load(ctx context.Context, all bool) error {
	data, err := v.store(ctx, all)
	if err != nil {
		return err
	}
	*v = Verifier{store: v.store, roots: x509.NewCertPool()}
	for block := range blocksOf(data) {
		switch block.Type {
		case "CERTIFICATE", "X509 CERTIFICATE":
			if cert, err := x509.ParseCertificate(block.Bytes); err == nil {
				v.roots.AddCert(cert)
			} else {
				v.unread = append(v.unread, block.Bytes)
			}
			v.count++
		case "TRUSTED CERTIFICATE": // It says what it is, and is not, trusted for.
			v.unread = append(v.unread, block.Bytes)
			v.count++
		}
	}
	return nil
}

// Verify returns nil if the certificates that a server sent, its own first, prove that it is host.
// It returns an [*Error], unless the store fails.
func (v *Verifier) Verify(ctx context.Context, sent []*x509.Certificate, host string) error {
	chains, err := v.chains(sent)
	if err != nil {
		if err := v.load(ctx, true); err != nil {
			return err
		}
		chains, err = v.chains(sent)
	}
	if err != nil {
		return v.explain(err, sent)
	}
	for _, chain := range chains {
		if err = checkChain(chain, host); err == nil {
			break
		}
	}
	return err
}

func (v *Verifier) chains(sent []*x509.Certificate) ([][]*x509.Certificate, error) {
	intermediates := x509.NewCertPool()
	for _, cert := range sent[1:] {
		intermediates.AddCert(cert)
	}
	return sent[0].Verify(x509.VerifyOptions{Roots: v.roots, Intermediates: intermediates})
}

// explain words why no chain was found, and says whether OpenSSL might find one.
func (v *Verifier) explain(err error, sent []*x509.Certificate) *Error {
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return &Error{Refused, "certificate has expired or is not yet valid: " + invalid.Detail}
	}
	for _, cert := range sent {
		issuedIt := func(der []byte) bool { return bytes.Contains(der, cert.RawIssuer) }
		switch {
		case hasWeakSignature(cert) && !isSelfIssued(cert):
			return &Error{Weak, fmt.Sprintf("CA signature digest algorithm too weak (%v)", cert.SignatureAlgorithm)}
		case slices.ContainsFunc(v.unread, issuedIt):
			return &Error{Unjudged, "the certificate of its authority is in a form that Go does not read"}
		}
	}
	if _, ok := errors.AsType[x509.UnhandledCriticalExtension](err); ok {
		return &Error{Unjudged, err.Error()}
	}
	switch _, unknown := errors.AsType[x509.UnknownAuthorityError](err); {
	case !unknown:
		return &Error{Refused, err.Error()}
	case v.count == 0:
		return &Error{Refused, "unable to get local issuer certificate: no trusted authority was found on the host"}
	case isSelfIssued(sent[0]):
		return &Error{Refused, "self-signed certificate"}
	case isSelfIssued(sent[len(sent)-1]):
		return &Error{Refused, "self-signed certificate in certificate chain"}
	}
	return &Error{Refused, "unable to get local issuer certificate"}
}

func isSelfIssued(cert *x509.Certificate) bool { return bytes.Equal(cert.RawIssuer, cert.RawSubject) }

func hasWeakSignature(cert *x509.Certificate) bool {
	return slices.Contains([]x509.SignatureAlgorithm{x509.MD5WithRSA, x509.SHA1WithRSA, x509.ECDSAWithSHA1}, cert.SignatureAlgorithm)
}

// checkChain makes the checks that OpenSSL makes and crypto/x509 has not.
func checkChain(chain []*x509.Certificate, host string) error {
	if err := checkName(chain, host); err != nil {
		return err
	}
	const forTLS = x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment | x509.KeyUsageKeyAgreement
	leaf := chain[0]
	// Go lets "any purpose" stand for a server's.
	if leaf.KeyUsage != 0 && leaf.KeyUsage&forTLS == 0 || len(leaf.ExtKeyUsage) > 0 && !slices.Contains(leaf.ExtKeyUsage, x509.ExtKeyUsageServerAuth) {
		return &Error{Refused, "unsuitable certificate purpose"}
	}
	// OpenSSL rounds a key's strength, so that one a few bits short of 2048 passes.
	const minRSABits = 2000
	for _, cert := range chain {
		if key, ok := cert.PublicKey.(*rsa.PublicKey); ok && key.N.BitLen() < minRSABits {
			return &Error{Weak, fmt.Sprintf("certificate key too weak (%d bits)", key.N.BitLen())}
		}
	}
	return nil
}
