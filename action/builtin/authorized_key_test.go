package builtin_test

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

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
