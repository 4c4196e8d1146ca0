package builtin_test

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"io/fs"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/drovertest"
)

var probeNonce = regexp.MustCompile(`_n=(\w+)''(\w+)`)

// keyRig is a fake host whose one user is ann. It has no accounts, so a rule answers the probe for her.
func keyRig(t *testing.T) *fileRig {
	getent := func(_ context.Context, call drovertest.Call, stdout, _ io.Writer) int {
		nonce := strings.Join(probeNonce.FindStringSubmatch(call.Line)[1:], "")
		fmt.Fprintf(stdout, "%[1]sout%[1]sann:x:1500:1600::/home/ann:/bin/sh\n%[1]send%[1]s", nonce)
		return 0
	}
	r := newFileRig(t, drovertest.NewHost(t, "fake", drovertest.Rule{Command: "*getent* passwd ann", Run: getent}))
	r.dir = "/home/ann"
	r.apply(remote.Change{Op: remote.Mkdir, Path: r.dir})
	return r
}

const keysFile = ".ssh/authorized_keys"

func TestAuthorizedKeyOnAFakeHost(t *testing.T) {
	r := keyRig(t)
	res := decodeAs[builtin.AuthorizedKeyResult](t, r.converges(builtin.AuthorizedKey{User: "ann", Key: "ssh-rsa AAAA one"}))
	assert.Equal(t, []any{r.at(keysFile), builtin.Present, true}, []any{res.KeyFile, res.State, res.ManageDir})
	assert.Equal(t, "ssh-rsa AAAA one\n", r.read(keysFile))
	for name, mode := range map[string]fs.FileMode{".ssh": fs.ModeDir | 0o700, keysFile: 0o600} {
		f := r.stat(name)
		assert.Equal(t, []any{mode, 1500, 1600}, []any{f.Mode, f.UID, f.GID}, name)
	}
}

// TestAuthorizedKeyWhereAnsibleDiffers has the rows of docs/compatibility.md.
func TestAuthorizedKeyWhereAnsibleDiffers(t *testing.T) {
	r := keyRig(t)
	const others = "#c\n\n#c\n\nssh-rsa  BBBB  \xff\r\nssh-rsa BBBB\n"
	for _, c := range []struct {
		before string
		task   builtin.AuthorizedKey
		after  string
	}{
		{others + "#unended", builtin.AuthorizedKey{Key: "ssh-rsa AAAA a"}, others + "#unended\nssh-rsa AAAA a\n"},
		{"ssh-rsa AAAA a\nno-pty ssh-rsa AAAA a\n", builtin.AuthorizedKey{Key: "no-pty ssh-rsa AAAA a"}, "no-pty ssh-rsa AAAA a\n"},
		{"", builtin.AuthorizedKey{Key: "\uFEFFno-pty ssh-rsa AAAA a\r \t\n  # c\n\uFEFFssh-rsa BBBB b\rssh-rsa CCCC c"}, "no-pty ssh-rsa AAAA a\nssh-rsa BBBB b\nssh-rsa CCCC c\n"},
		{"", builtin.AuthorizedKey{Key: `command="a  ssh-rsa b" ssh-rsa AAAA a`}, `command="a  ssh-rsa b" ssh-rsa AAAA a` + "\n"},
		{"", builtin.AuthorizedKey{Key: "ssh-rsa AAAA a\nssh-rsa AAAA b", Comment: new("x  y\n")}, "ssh-rsa AAAA x  y\n"},
		{`command="ssh-rsa b" ssh-rsa AAAA` + "\n\tssh-rsa\tAAAA\r\n", builtin.AuthorizedKey{Key: "ssh-rsa AAAA", State: builtin.Absent}, ""},
	} {
		r.write(keysFile, c.before)
		c.task.User = "ann"
		r.changes(c.task)
		r.ok(c.task)
		assert.Equal(t, c.after, r.read(keysFile), "%q", c.before)
	}
	r.fails(builtin.AuthorizedKey{User: "ann", Key: "ssh-rsa AAAA", Comment: new("a\nssh-rsa BBBB")}, "comment must be one line")
	r.fails(builtin.AuthorizedKey{User: "ann", Key: "ssh-rsa AAAA", KeyOptions: new("no-pty\n#")}, "key_options must be one line")
	r.fails(builtin.AuthorizedKey{User: "ann", Key: "ssh-rsa AAAA", KeyOptions: new(`from="a`)}, "not closed")
	r.fails(builtin.AuthorizedKey{User: "ann", Key: "ssh-rsa"}, "invalid key specified: ssh-rsa")
	for _, name := range []string{"keys", "/keys"} {
		r.fails(builtin.AuthorizedKey{User: "ann", Key: "ssh-rsa AAAA", Path: name}, "manage_dir would give the directory")
	}
	private := r.fails(builtin.AuthorizedKey{User: "ann", Key: "-----BEGIN OPENSSH PRIVATE KEY----- HUSH"}, "it is a private key")
	assert.NotContains(t, fmt.Sprint(private), "HUSH")
	assert.Empty(t, r.read(keysFile))
}

func TestAuthorizedKeyFollowsAUsersLinkOnlyToWhatIsTheirs(t *testing.T) {
	for link, target := range map[string]string{".ssh": "/home/ann/roots", keysFile: "/home/ann/roots/authorized_keys"} {
		for _, follow := range []bool{false, true} {
			r := keyRig(t)
			r.write("roots/authorized_keys", "root's\n")
			ann := remote.Attrs{Owner: "1500"}
			if link == keysFile {
				r.apply(remote.Change{Op: remote.Mkdir, Path: r.at(".ssh")})
			}
			r.apply(remote.Change{Op: remote.Symlink, Path: r.at(link), From: target, Attrs: ann})
			before := r.tree()
			add := builtin.AuthorizedKey{User: "ann", Key: "ssh-rsa AAAA a", Follow: follow}
			r.fails(add, "not that user's")
			assert.Equal(t, before, r.tree())

			r.apply(remote.Change{Op: remote.SetAttrs, Path: target, Attrs: ann})
			r.changes(add)
			r.ok(add)
		}
	}
}

func TestAuthorizedKeyChecksEachLinkOnTheWay(t *testing.T) {
	r := newMachineRig(t, "useradd -m ann; mkdir -p /srv/roots/.ssh; echo HUSH >/srv/roots/.ssh/authorized_keys")
	const look = "cd /srv/roots; find . -printf '%p %m %u %s\n'"
	before := r.sh(look)
	for _, c := range []struct{ asAnn, asRoot, path, cause string }{
		{"ln -s /srv/roots up", "", "/home/ann/up/.ssh/authorized_keys", "/home/ann/up is a link that ann controls"},
		{"ln -s /srv/roots up", "", "/home/ann/up/new/keys", "/home/ann/up is a link that ann controls"},
		{"ln -s /srv/roots/.ssh own", "ln -s ../home/ann/own /srv/link", "/srv/link/authorized_keys", "ann/own is a link that ann controls"},
		{"ln -s /srv/roots/.ssh/authorized_keys own", "ln -s /home/ann/own /srv/link", "/srv/link", "/home/ann/own is a link that ann controls"},
		{"", "ln -s /srv/roots/.ssh logs; su ann -c 'mv logs .ssh'", "", "/home/ann/.ssh is a link that ann controls"},
	} {
		r.sh("cd /home/ann; rm -rf * .ssh /srv/link; su ann -c '" + c.asAnn + "'; " + c.asRoot)
		for _, follow := range []bool{false, true} {
			r.fails(builtin.AuthorizedKey{User: "ann", Key: "ssh-rsa AAAA a", Path: c.path, Follow: follow}, c.cause)
			assert.Equal(t, before, r.sh(look))
		}
	}

	t.Log("root's own links, and the user's to what is hers, are followed")
	r.sh("mv /home /srv/homes; ln -s srv/homes /home; cd /home/ann; rm .ssh; su ann -c 'mkdir dots; ln -s dots .ssh'")
	r.changes(builtin.AuthorizedKey{User: "ann", Key: "ssh-rsa AAAA a"})
	assert.Equal(t, "ssh-rsa AAAA a", r.sh("cat /srv/homes/ann/dots/authorized_keys"))
}

// keyServer serves keys over HTTPS on a machine's own loopback, and is in the background once it listens.
const keyServer = `python3 - >/dev/null 2>&1 <<'END'
import http.server, os, ssl
replies = {
    "/ann.keys": b"200 OK\r\nContent-Length: 36\r\n\r\nssh-rsa AAAA a\r\nssh-ed25519 BBBB b\r\n",
    "/moved": b"302 Found\r\nLocation: /ann.keys\r\nContent-Length: 0\r\n\r\n",
    "/none": b"404 Not Found\r\nContent-Length: 0\r\n\r\n",
    "/cut": b"200 OK\r\nContent-Length: 99\r\n\r\nssh-rsa AA",
    "/page": b"200 OK\r\nContent-Length: 6\r\n\r\n<html>",
}
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(b"HTTP/1.0 " + replies[self.path])
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain("/srv/cert.pem", "/srv/key.pem")
server = http.server.HTTPServer(("127.0.0.1", 8443), Handler)
server.socket = tls.wrap_socket(server.socket, server_side=True)
if os.fork() == 0:
    os.setsid()
    server.serve_forever()
END`

func TestAuthorizedKeyFromAnHTTPSServer(t *testing.T) {
	m := newMachineRig(t, "useradd -m ann")
	// httptest's certificate is for 127.0.0.1.
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	m.dir = "/srv"
	m.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	m.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))
	m.sh(keyServer)

	r := newFileRig(t, m.SSHDialer())
	r.dir = "/home/ann"
	from := func(page string) builtin.AuthorizedKey {
		return builtin.AuthorizedKey{User: "ann", Key: "https://127.0.0.1:8443" + page, Exclusive: true}
	}
	r.write(keysFile, "ssh-rsa CCCC old\n")
	r.fails(from("/ann.keys"), "certificate")
	unchecked := from("/ann.keys")
	unchecked.ValidateCerts = new(false)
	r.converges(unchecked)

	r.env = map[string]any{"SSL_CERT_FILE": "/srv/cert.pem"}
	r.ok(from("/moved"))
	r.fails(from("/none"), "404")
	r.fails(from("/cut"), "Error getting key from")
	r.fails(from("/page"), "invalid key specified: <html>")
	assert.Equal(t, "ssh-rsa AAAA a\nssh-ed25519 BBBB b\n", r.read(keysFile))
}

func TestAKeyThatIsAddedLetsTheUserLogIn(t *testing.T) {
	r := newMachineRig(t, "useradd -m ann; mv /etc/ssh/authorized_keys /root/key.pub")
	ann := r.SSHDialer()
	ann.User = "ann"
	canLogIn := func() bool {
		conn, err := ann.Dial(t.Context())
		if err == nil {
			conn.Close()
		}
		return err == nil
	}
	assert.False(t, canLogIn())
	key := builtin.AuthorizedKey{User: "ann", Key: "file:///root/key.pub", KeyOptions: new("no-pty")}
	drovertest.TestAction(t, r.Dialer(), key)
	assert.True(t, canLogIn())

	own := newFileRig(t, ann)
	own.changes(builtin.AuthorizedKey{User: "ann", Key: "ssh-rsa AAAA hers"})
	own.fails(builtin.AuthorizedKey{User: "root", Key: "ssh-rsa AAAA hers"}, "/root")

	key.State = builtin.Absent
	r.changes(key)
	assert.False(t, canLogIn())
}
