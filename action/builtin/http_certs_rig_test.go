package builtin_test

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"io"
	"log"
	"math/big"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A testCert is a certificate with its key.
type testCert struct {
	*x509.Certificate
	key crypto.Signer
	// issuer is nil if it has signed itself.
	issuer *testCert
}

// A certSpec is what differs from a sound certificate that names nobody.
type certSpec struct {
	x509.Certificate
	name           string
	key            crypto.Signer
	negativeSerial bool
}

func authoritySpec(name string) certSpec {
	return certSpec{name: name, Certificate: x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}}
}

func localhostSpec() certSpec {
	return certSpec{name: "server", Certificate: x509.Certificate{DNSNames: []string{"localhost"}, IPAddresses: []net.IP{{127, 0, 0, 1}}}}
}

// issue makes a certificate, which signs itself if issuer is nil.
func issue(t *testing.T, issuer *testCert, spec certSpec) *testCert {
	var err error
	cert := &testCert{key: spec.key, issuer: issuer}
	if cert.key == nil {
		cert.key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		require.NoError(t, err)
	}
	template := &spec.Certificate
	template.Subject.CommonName = spec.name
	template.SerialNumber = big.NewInt(0x7a5b3c1d)
	template.NotBefore = time.Now().Add(-2 * time.Hour)
	if template.NotAfter.IsZero() {
		template.NotAfter = time.Now().Add(time.Hour)
	}
	if issuer == nil {
		issuer = &testCert{Certificate: template, key: cert.key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Certificate, cert.key.Public(), issuer.key)
	require.NoError(t, err)
	cert.Certificate, err = x509.ParseCertificate(der)
	require.NoError(t, err)
	if spec.negativeSerial {
		cert.Raw = withNegativeSerial(t, der, issuer.key)
	}
	return cert
}

// withNegativeSerial sets the sign bit, which crypto/x509 will not, and signs again.
func withNegativeSerial(t *testing.T, der []byte, key crypto.Signer) []byte {
	var parts struct {
		Content   asn1.RawValue
		Algorithm pkix.AlgorithmIdentifier
		Signature asn1.BitString
	}
	_, err := asn1.Unmarshal(der, &parts)
	require.NoError(t, err)
	parts.Content.FullBytes = bytes.Replace(parts.Content.FullBytes, []byte("\x7a\x5b\x3c\x1d"), []byte("\xfa\x5b\x3c\x1d"), 1)
	sum := sha256.Sum256(parts.Content.FullBytes)
	signature, err := key.Sign(rand.Reader, sum[:], crypto.SHA256)
	require.NoError(t, err)
	parts.Signature = asn1.BitString{Bytes: signature, BitLength: 8 * len(signature)}
	der, err = asn1.Marshal(parts)
	require.NoError(t, err)
	return der
}

func (c *testCert) pem() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Raw}))
}

// file writes the certificate to a folder of its own.
func (c *testCert) file(t *testing.T) string { return tempFile(t, c.pem()) }

func tempFile(t *testing.T, content string) string {
	name := filepath.Join(t.TempDir(), "it's.pem")
	require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	return name
}

// hashedFolder returns a folder in which OpenSSL finds the certificate.
func (c *testCert) hashedFolder(t *testing.T) string {
	if _, err := exec.LookPath("openssl"); err != nil {
		t.Skip(err)
	}
	dir := filepath.Dir(c.file(t))
	require.NoError(t, exec.CommandContext(t.Context(), "openssl", "rehash", dir).Run())
	return dir
}

// A tlsSite counts the requests that reach it.
type tlsSite struct {
	port     string
	requests atomic.Int32
}

// startTLSSite shows cert with all its issuers but the last. config may be nil.
func startTLSSite(t *testing.T, cert *testCert, config *tls.Config) *tlsSite {
	shown := tls.Certificate{PrivateKey: cert.key, Certificate: [][]byte{cert.Raw}}
	for at := cert.issuer; at != nil && at.issuer != nil; at = at.issuer {
		shown.Certificate = append(shown.Certificate, at.Raw)
	}
	if config == nil {
		config = &tls.Config{}
	}
	config.Certificates = []tls.Certificate{shown}
	listener, err := tls.Listen("tcp", "127.0.0.1:0", config)
	require.NoError(t, err)
	site := &tlsSite{port: portOfListener(listener)}
	server := &http.Server{ErrorLog: log.New(io.Discard, "", 0), Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		site.requests.Add(1)
		_, _ = io.Copy(w, r.Body)
	})}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close() })
	return site
}

// startTunnelProxy returns the address of a proxy that connects to the port on loopback, whichever host it is asked for.
func startTunnelProxy(t *testing.T, port string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		far, err := net.Dial("tcp", "127.0.0.1:"+port)
		if err != nil {
			return
		}
		defer far.Close()
		near, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer near.Close()
		_, _ = io.WriteString(near, "HTTP/1.0 200 Connected\r\n\r\n")
		go func() {
			_, _ = io.Copy(far, near)
			far.Close()
		}()
		_, _ = io.Copy(near, far)
	})}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close() })
	return listener.Addr().String()
}
