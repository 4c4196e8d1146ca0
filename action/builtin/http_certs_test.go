package builtin_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/internal/dev/pyhost"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
)

// A certCase is a POST to a server that shows cert.
type certCase struct {
	name string
	cert *testCert
	// host is "localhost" by default. Any other name is reached through a proxy.
	host      string
	args, env fields
	server    *tls.Config
	// refused, if not empty, is part of why the request must not be sent.
	refused string
}

const unverified = "CERTIFICATE_VERIFY_FAILED"

func edited(spec certSpec, edit func(s *certSpec)) certSpec {
	edit(&spec)
	return spec
}

func rsaKey(t *testing.T, bits int) *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, bits)
	require.NoError(t, err)
	return key
}

func certNameCases(t *testing.T) (cases []certCase) {
	root := issue(t, nil, authoritySpec("root"))
	limited := issue(t, root, edited(authoritySpec("limited"), func(s *certSpec) {
		s.PermittedDNSDomains = []string{"in.test"}
		s.ExcludedDNSDomains = []string{"not.in.test"}
	}))
	for _, c := range []struct {
		name, host string
		issuer     *testCert
		spec       certSpec
		ok         bool
	}{
		{"listed name", "localhost", root, localhostSpec(), true},
		{"listed address", "127.0.0.1", root, localhostSpec(), true},
		{"common name", "localhost", root, certSpec{name: "LocalHost"}, true},
		{"another common name", "localhost", root, certSpec{name: "other"}, false},
		{"common name with a NUL", "localhost", root, certSpec{name: "localhost\x00.test"}, false},
		{"common name beside a listed name", "localhost", root, certSpec{name: "localhost", Certificate: x509.Certificate{DNSNames: []string{"other"}}}, false},
		{"common name beside a mail address", "localhost", root, certSpec{name: "localhost", Certificate: x509.Certificate{EmailAddresses: []string{"a@b.test"}}}, true},
		{"address as common name", "127.0.0.1", root, certSpec{name: "127.0.0.1"}, false},
		{"address as common name, with a negative serial", "127.0.0.1", root, certSpec{name: "127.0.0.1", negativeSerial: true}, false},
		{"address as listed name", "127.0.0.1", root, certSpec{name: "server", Certificate: x509.Certificate{DNSNames: []string{"127.0.0.1"}}}, false},
		{"star", "a.b.test", root, certSpec{name: "*.b.test"}, true},
		{"star for two labels", "a.a.b.test", root, certSpec{name: "*.b.test"}, false},
		{"star for none", "b.test", root, certSpec{name: "*.b.test"}, false},
		{"star for a top domain", "b.test", root, certSpec{name: "*.test"}, false},
		{"star in a label", "ab.b.test", root, certSpec{name: "a*.b.test"}, false},
		{"common name within the authority's limits", "a.in.test", limited, certSpec{name: "a.in.test"}, true},
		{"common name outside them", "a.test", limited, certSpec{name: "a.test"}, false},
		{"common name that they exclude", "a.not.in.test", limited, certSpec{name: "a.not.in.test"}, false},
	} {
		refused := map[bool]string{false: unverified}[c.ok]
		cases = append(cases, certCase{name: c.name, cert: issue(t, c.issuer, c.spec), host: c.host, args: fields{"ca_path": root.file(t)}, refused: refused})
	}
	return cases
}

func certFormCases(t *testing.T) []certCase {
	root := issue(t, nil, authoritySpec("root"))
	trusting := func(c *testCert) fields { return fields{"ca_path": c.file(t)} }
	leaf := func(edit func(s *certSpec)) *testCert { return issue(t, root, edited(localhostSpec(), edit)) }
	negative := func(s *certSpec) { s.negativeSerial = true }
	negativeRoot := issue(t, nil, edited(authoritySpec("old root"), negative))
	own := issue(t, nil, certSpec{name: "localhost"})
	sound := issue(t, root, localhostSpec())

	client := issue(t, root, certSpec{name: "client"})
	clientKey, err := x509.MarshalPKCS8PrivateKey(client.key)
	require.NoError(t, err)
	clientFile := tempFile(t, client.pem()+string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: clientKey})))
	others := x509.NewCertPool()
	others.AddCert(own.Certificate)

	return []certCase{
		{name: "its own authority", cert: own, args: trusting(own)},
		{name: "its namesake's", cert: issue(t, nil, certSpec{name: "localhost"}), args: trusting(own), refused: unverified},
		{name: "signed by one that is no authority", cert: issue(t, issue(t, root, certSpec{name: "plain"}), localhostSpec()), args: trusting(root), refused: unverified},
		{name: "expired", cert: leaf(func(s *certSpec) { s.NotAfter = time.Now().Add(-time.Hour) }), args: trusting(root), refused: "certificate has expired"},
		{name: "for clients", cert: leaf(func(s *certSpec) { s.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth} }), args: trusting(root), refused: unverified},
		{name: "for any purpose", cert: leaf(func(s *certSpec) { s.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageAny} }), args: trusting(root), refused: unverified},
		{name: "for signing lists", cert: leaf(func(s *certSpec) { s.KeyUsage = x509.KeyUsageCRLSign }), args: trusting(root), refused: unverified},
		{name: "unknown critical extension", args: trusting(root), refused: unverified, cert: leaf(func(s *certSpec) {
			s.ExtraExtensions = []pkix.Extension{{Id: asn1.ObjectIdentifier{1, 2, 3, 4}, Critical: true, Value: asn1.NullBytes}}
		})},
		{name: "SHA-1", cert: leaf(func(s *certSpec) { s.SignatureAlgorithm = x509.ECDSAWithSHA1 }), args: trusting(root), refused: "too weak"},
		{name: "SHA-1, unchecked", cert: leaf(func(s *certSpec) { s.SignatureAlgorithm = x509.ECDSAWithSHA1 }), args: fields{"validate_certs": false}},
		{name: "short key", cert: leaf(func(s *certSpec) { s.key = rsaKey(t, 1024) }), args: trusting(root), refused: "too weak"},
		{name: "negative serial", cert: leaf(negative), args: trusting(root)},
		{name: "negative serial at an address", cert: leaf(negative), host: "127.0.0.1", args: trusting(root)},
		{name: "negative serial, unchecked", cert: leaf(negative), args: fields{"validate_certs": false}},
		{name: "negative serial, untrusted", cert: leaf(negative), refused: unverified},
		{name: "negative serial of another host", cert: leaf(negative), host: "other.test", args: trusting(root), refused: unverified},
		{name: "negative serial of the authority", cert: issue(t, negativeRoot, localhostSpec()), args: trusting(negativeRoot)},
		{name: "negative serial of a namesake", cert: issue(t, issue(t, nil, authoritySpec("old root")), localhostSpec()), args: trusting(negativeRoot), refused: "Status code was -1"},
		{name: "authority with CRLF and a BOM", cert: sound, args: fields{"ca_path": tempFile(t, "\ufeff"+strings.ReplaceAll(root.pem(), "\n", "\r\n"))}},
		{name: "authority in OpenSSL's own form", cert: sound, args: fields{"ca_path": tempFile(t, strings.ReplaceAll(root.pem(), " CERT", " TRUSTED CERT"))}},
		{name: "key exchange that Go lacks", cert: leaf(func(s *certSpec) { s.key = rsaKey(t, 2048) }), args: trusting(root), server: &tls.Config{
			MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{tls.TLS_RSA_WITH_AES_128_GCM_SHA256},
		}},
		{name: "TLS 1.1", cert: sound, args: trusting(root), server: &tls.Config{MinVersion: tls.VersionTLS10, MaxVersion: tls.VersionTLS11}, refused: "SSL"},
		{
			name: "client of an authority that is not named", cert: sound, args: fields{"ca_path": root.file(t), "client_cert": clientFile},
			server: &tls.Config{ClientAuth: tls.RequireAnyClientCert, ClientCAs: others},
		},
	}
}

func certStoreCases(t *testing.T) (cases []certCase) {
	root := issue(t, nil, authoritySpec("root"))
	other := issue(t, nil, authoritySpec("other"))
	// The second is handed to curl.
	for form, spec := range map[string]certSpec{"": localhostSpec(), ", negative serial": edited(localhostSpec(), func(s *certSpec) { s.negativeSerial = true })} {
		for _, c := range []certCase{
			{name: "no authority", refused: unverified},
			{name: "SSL_CERT_FILE", env: fields{"SSL_CERT_FILE": root.file(t)}},
			{name: "SSL_CERT_FILE with CRLF and a BOM", env: fields{"SSL_CERT_FILE": tempFile(t, "\ufeff"+strings.ReplaceAll(root.pem(), "\n", "\r\n"))}},
			{name: "SSL_CERT_FILE of another", env: fields{"SSL_CERT_FILE": other.file(t)}, refused: unverified},
			{name: "SSL_CERT_DIR", env: fields{"SSL_CERT_DIR": root.hashedFolder(t)}},
			{name: "SSL_CERT_DIR with several", env: fields{"SSL_CERT_DIR": "/absent:" + other.hashedFolder(t) + ":" + root.hashedFolder(t)}},
			{name: "SSL_CERT_DIR without hashes", env: fields{"SSL_CERT_DIR": filepath.Dir(root.file(t))}, refused: unverified},
			{name: "both, in the file", env: fields{"SSL_CERT_FILE": root.file(t), "SSL_CERT_DIR": other.hashedFolder(t)}},
			{name: "both, in the folder", env: fields{"SSL_CERT_FILE": other.file(t), "SSL_CERT_DIR": root.hashedFolder(t)}},
			{name: "both absent", env: fields{"SSL_CERT_FILE": "/absent", "SSL_CERT_DIR": "/absent"}, refused: unverified},
			{name: "CURL_CA_BUNDLE", env: fields{"CURL_CA_BUNDLE": root.file(t)}, refused: unverified},
			{
				name: "ca_path alone counts", args: fields{"ca_path": other.file(t)}, refused: unverified,
				env: fields{"SSL_CERT_FILE": root.file(t), "SSL_CERT_DIR": root.hashedFolder(t)},
			},
		} {
			c.name += form
			c.cert = issue(t, root, spec)
			cases = append(cases, c)
		}
	}
	return cases
}

// post checks that the server gets the request once, or never if it is refused.
func (h webTarget) post(t *testing.T, c certCase) {
	site := startTLSSite(t, c.cert, c.server)
	host := cmp.Or(c.host, "localhost")
	args := fields{"url": "https://" + host + ":" + site.port + "/", "method": "POST", "body": "once", "return_content": true}
	maps.Copy(args, c.args)
	env := fields{}
	maps.Copy(env, c.env)
	if strings.HasSuffix(host, ".test") {
		env["https_proxy"] = "https://" + startTunnelProxy(t, site.port)
	}
	res := h.call(t, false, args, env)
	if c.refused != "" {
		assert.Equal(t, result.Failed, res.Status)
		assert.Contains(t, res.Msg, c.refused)
		assert.Zero(t, site.requests.Load())
		return
	}
	assert.Equal(t, "once", res.Data["content"], res.Msg)
	assert.EqualValues(t, 1, site.requests.Load())
}

// ansibleOnDebian has a Python from before 3.13, which refuses some certificates that all earlier ones take.
func ansibleOnDebian(t *testing.T) webTarget {
	target := moduleTarget(t)
	target.Vars["ansible_python_interpreter"] = pyhost.DebianPython
	return target
}

func TestCertificatesAreJudgedAsByAnsible(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("curl"); err != nil {
		testenv.Integration(t)
	}
	cases := append(append(certNameCases(t), certFormCases(t)...), certStoreCases(t)...)
	test := func(t *testing.T, target webTarget, _ bool) {
		for _, c := range cases {
			t.Run(c.name, func(t *testing.T) { target.post(t, c) })
		}
	}
	onEachWebTarget(t, test)
	t.Run("ansible", func(t *testing.T) { test(t, ansibleOnDebian(t), false) })
}

func TestOnlyTheTargetsAuthoritiesCount(t *testing.T) {
	testenv.Integration(t)
	root := issue(t, nil, authoritySpec("root"))
	cert := issue(t, root, localhostSpec())
	// The controller trusts it throughout.
	t.Setenv("SSL_CERT_FILE", root.file(t))
	for _, forwarding := range []string{"yes", "no"} {
		server := testenv.SSHD(t, testenv.Options{
			Config: []string{"AllowTcpForwarding " + forwarding},
			Setup:  "mount -t tmpfs tmpfs /etc/ssl/certs; rm -rf /etc/pki /etc/ssl/cert.pem",
		})
		target := nativeTarget(t)
		target.Dialer = server.Dialer()
		shell := func(text string) {
			res := target.RunAll(t.Context(), drover.Task{Action: builtin.Shell{Cmd: text}, Env: fields{"root": root.file(t)}})
			require.Equal(t, result.Changed, res[0].Status, res[0].Data)
		}
		target.post(t, certCase{cert: cert, refused: unverified})
		for _, name := range []string{
			"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem",
			"/etc/ssl/cert.pem", "/etc/ssl/certs/ca-certificates.crt", "/etc/ansible/own.cer", "/etc/pki/tls/certs/own.pem",
		} {
			shell(fmt.Sprintf(`mkdir -p %s; cp "$root" %s`, filepath.Dir(name), name))
			t.Run(forwarding+name, func(t *testing.T) { target.post(t, certCase{cert: cert}) })
			shell("rm " + name)
		}

		shell(`cp "$root" /etc/ssl/certs/ca-certificates.crt; cp "$root" /etc/ssl/certs/root.pem; openssl rehash /etc/ssl/certs`)
		other := issue(t, nil, authoritySpec("other"))
		module := ansibleOnDebian(t)
		module.Dialer = target.Dialer
		for _, c := range []certCase{
			{name: "SSL_CERT_FILE leaves the folder", env: fields{"SSL_CERT_FILE": other.file(t)}},
			{name: "SSL_CERT_DIR leaves the bundle", env: fields{"SSL_CERT_DIR": other.hashedFolder(t)}},
			{name: "both leave nothing", env: fields{"SSL_CERT_FILE": other.file(t), "SSL_CERT_DIR": other.hashedFolder(t)}, refused: unverified},
			{name: "ca_path leaves nothing", args: fields{"ca_path": other.file(t)}, refused: unverified},
		} {
			c.cert = cert
			t.Run(forwarding+"/"+c.name, func(t *testing.T) { target.post(t, c) })
			t.Run("ansible/"+c.name, func(t *testing.T) { module.post(t, c) })
		}
	}
}

func TestTheLoginsOwnSSLCertDirCounts(t *testing.T) {
	t.Parallel()
	root := issue(t, nil, authoritySpec("root"))
	target := nativeTarget(t)
	target.Dialer = testenv.SSHD(t, testenv.Options{Config: []string{"SetEnv SSL_CERT_DIR=" + root.hashedFolder(t)}}).Dialer()
	target.post(t, certCase{cert: issue(t, root, localhostSpec())})
}

const withoutCurl = `mount --bind /dev/null "$(command -v curl)"`

func TestWgetTrustsWhatAnsibleWould(t *testing.T) {
	t.Parallel()
	target := nativeTarget(t)
	target.Dialer = testenv.SSHD(t, testenv.Options{Config: []string{"AllowTcpForwarding no"}, Setup: withoutCurl}).Dialer()
	for _, c := range append(certStoreCases(t), certNameCases(t)...) {
		// wget cannot take ca_path, so the authority of the cases of names comes by the variable.
		if c.env == nil && c.args != nil {
			c.env = fields{"SSL_CERT_FILE": c.args["ca_path"]}
		} else if c.args != nil {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			site := startTLSSite(t, c.cert, nil)
			env := fields{"https_proxy": startTunnelProxy(t, site.port)}
			maps.Copy(env, c.env)
			res := target.call(t, false, fields{"url": "https://" + cmp.Or(c.host, "localhost") + ":" + site.port}, env)
			assert.Contains(t, res.Msg, c.refused)
			assert.EqualValues(t, map[bool]int{true: 1}[c.refused == ""], site.requests.Load(), res.Msg)
		})
	}
}

func TestTheModuleTakesOverOnlyBeforeAnyRequest(t *testing.T) {
	t.Parallel()
	loader := playbook.Loader{Config: playbook.Config{AnsibleCore: testenv.Ansible(t)}}
	host := inventory.Host{Name: "h", Dialer: testenv.SSHD(t, testenv.Options{Setup: withoutCurl}).Dialer(), Vars: fields{
		"ansible_python_interpreter": pyhost.DebianPython,
	}}
	run := func(module, args string) (res *result.TaskResult) {
		name := filepath.Join(t.TempDir(), "site.yml")
		text := fmt.Sprintf("- {hosts: h, gather_facts: false, tasks: [%s: {validate_certs: false, use_proxy: false, %s}]}", module, args)
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
		plays, err := loader.Load(t.Context(), name)
		require.NoError(t, err)
		keep := result.On(func(_ context.Context, r *result.TaskResult) error {
			res = r
			return nil
		})
		_, err = (&drover.Runner{Callbacks: []result.Handler{keep}}).Run(t.Context(), inventory.Inventory{Hosts: []inventory.Host{host}}, plays...)
		require.NotNil(t, res, "%v", err)
		return res
	}
	site := startTLSSite(t, issue(t, nil, certSpec{name: "localhost", negativeSerial: true}), nil)
	secure := "https://localhost:" + site.port + "/f"

	res := run("uri", fmt.Sprintf("url: %q, method: POST, body: once", secure))
	assert.Equal(t, []any{result.OK, "python"}, []any{res.Status, res.Via}, res.Msg)
	assert.EqualValues(t, 1, site.requests.Swap(0))

	plain := startRawServer(t)
	first := "http://127.0.0.1:" + plain.port
	plain.expect(replyWith("302 Found", "Location: "+secure))
	assert.Contains(t, run("uri", fmt.Sprintf("url: %q", first)).Msg, "negative serial")
	assert.Len(t, plain.expect("HTTP/1.1 200 OK\r\n\r\n00"), 1)
	assert.Contains(t, run("get_url", fmt.Sprintf("url: %q, dest: %q, checksum: %q", secure, t.TempDir(), "md5:"+first)).Msg, "negative serial")
	assert.Len(t, plain.expect(""), 1)
	assert.Zero(t, site.requests.Load())
}

func TestCurlTakesOverAfterARedirect(t *testing.T) {
	t.Parallel()
	testenv.Integration(t)
	site := startTLSSite(t, issue(t, nil, certSpec{name: "localhost", negativeSerial: true}), nil)
	target := nativeTarget(t)
	got := target.try(t, looseCase{
		args:    fields{"validate_certs": false, "method": "POST", "body": "once", "follow_redirects": "all", "return_content": true},
		replies: []string{replyWith("307 Again", "Location: https://localhost:"+site.port)},
	})
	assert.Equal(t, "once", got.Result["content"])
	assert.Len(t, got.Requests, 1)
	assert.EqualValues(t, 1, site.requests.Load())
}

func TestTheURLLookupIsAsLenientAndAsStrict(t *testing.T) {
	testenv.Integration(t)
	target := nativeTarget(t)
	lookup := func(url string, args fields) *result.TaskResult {
		call := "{{ lookup('url', address, **options) }}"
		task := drover.Task{Action: builtin.Debug{}, Args: fields{"msg": action.Template(call)}, Vars: fields{"address": url, "options": args}}
		return target.RunAll(t.Context(), task)[0]
	}
	for _, c := range append(append(certNameCases(t), certFormCases(t)...), certStoreCases(t)...) {
		if c.args["client_cert"] != nil {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			site := startTLSSite(t, c.cert, c.server)
			t.Setenv("https_proxy", startTunnelProxy(t, site.port))
			t.Setenv("no_proxy", "")
			for name, text := range c.env {
				t.Setenv(name, text.(string))
			}
			res := lookup("https://"+cmp.Or(c.host, "localhost")+":"+site.port, c.args)
			assert.Equal(t, c.refused != "", res.Status == result.Failed, res.Msg)
			assert.EqualValues(t, map[bool]int{true: 1}[c.refused == ""], site.requests.Load())
		})
	}

	target.server.expect(replyWith("302 Found", "Location: /5%|%2F", "no colon"), replyWith("200 OK"))
	res := lookup("http://127.0.0.1:"+target.server.port+"/20%off", fields{"use_proxy": false})
	assert.Equal(t, "ok", res.Data["msg"], res.Msg)
	assert.Regexp(t, `(?s)^GET /20%off .*GET /5%\|%2F `, strings.Join(target.server.expect(""), ""))
}
