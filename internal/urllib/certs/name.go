package certs

import (
	"crypto/x509"
	"encoding/asn1"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"
)

var commonName = asn1.ObjectIdentifier{2, 5, 4, 3}

// checkName returns nil if the chain's first certificate is for host, which is in lower case.
// The subject's common names count only for a host that is no IP address, and only if the certificate lists no DNS name.
func checkName(chain []*x509.Certificate, host string) error {
	leaf := chain[0]
	address, _, _ := strings.Cut(host, "%")
	if ip := net.ParseIP(address); ip != nil {
		if slices.ContainsFunc(leaf.IPAddresses, ip.Equal) {
			return nil
		}
		return AddressMismatch(host)
	}

	host = strings.TrimSuffix(host, ".")
	names := leaf.DNSNames
	if len(names) == 0 {
		// crypto/x509 has held only the listed names against the authorities' limits.
		if slices.ContainsFunc(chain[1:], func(issuer *x509.Certificate) bool { return !mayVouchFor(issuer, host) }) {
			return &Error{Refused, fmt.Sprintf("permitted subtree violation, its authority may not vouch for '%s'.", host)}
		}
		for _, attr := range leaf.Subject.Names {
			if name, ok := attr.Value.(string); ok && attr.Type.Equal(commonName) {
				names = append(names, name)
			}
		}
	}
	if slices.ContainsFunc(names, func(name string) bool { return covers(name, host) }) {
		return nil
	}
	return &Error{Refused, fmt.Sprintf("Hostname mismatch, certificate is not valid for '%s'.", host)}
}

// AddressMismatch returns the refusal of a certificate that does not list an IP address.
func AddressMismatch(address string) *Error {
	return &Error{Refused, fmt.Sprintf("IP address mismatch, certificate is not valid for '%s'.", address)}
}

var (
	// A star stands for one whole label, with at least two after it.
	wildcard   = regexp.MustCompile(`^\*(\.[a-zA-Z0-9-]+){2,}$`)
	firstLabel = regexp.MustCompile(`^[a-z0-9-]+\.`)
)

func covers(name, host string) bool {
	if wildcard.MatchString(name) {
		host = firstLabel.ReplaceAllLiteralString(host, "*.")
	}
	// With equal lengths, no character outside ASCII can fold to one of host's.
	return len(name) == len(host) && strings.EqualFold(name, host)
}

func mayVouchFor(issuer *x509.Certificate, host string) bool {
	holds := func(domain string) bool {
		domain = strings.ToLower(domain)
		return domain == "" || host == domain || strings.HasSuffix(host, "."+strings.TrimPrefix(domain, "."))
	}
	permitted := len(issuer.PermittedDNSDomains) == 0 || slices.ContainsFunc(issuer.PermittedDNSDomains, holds)
	return permitted && !slices.ContainsFunc(issuer.ExcludedDNSDomains, holds)
}
