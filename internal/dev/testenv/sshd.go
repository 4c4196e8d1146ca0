package testenv

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/connection/ssh"
	"github.com/drover/drover/internal/posix/quote"
)

// Options describe a server. The zero value works for any user; under root, the
// server has its own view of /etc, /run and /var/log, and its own processes.
type Options struct {
	// Dropbear runs dropbear in place of OpenSSH. It needs root.
	Dropbear bool
	// Config holds lines for sshd_config, which override the fixture's. "$DIR" in them is [Server.Dir].
	Config []string
	// Users are accounts that only the server sees. The key logs in to each. They need root.
	Users []User
	// BusyBox confines OpenSSH's logins to a [BusyBoxRoot] with /dev and /proc. It needs root.
	BusyBox bool
	// Setup is shell text that runs in Dir, in the server's view of the machine,
	// just before it starts. It may write to /etc and mount. It needs root.
	Setup string
}

// A User is an account on a Server. Its home is Dir/Name.
type User struct {
	Name     string
	Password string // empty means that none works
	Shell    string // empty means /bin/sh
}

// A Server is a real SSH server on loopback. It ends with this process at the latest.
type Server struct {
	// Host and Port are where it listens.
	Host string
	Port int
	// User is the current user's name.
	User string
	// Dir holds the server's files: host_ed25519, host_ecdsa, authorized_keys and log among them.
	Dir string
	// Home is User's $HOME, in Dir.
	Home string
	// KeyFile logs in, and KnownHostsFile knows the ed25519 host key, on any port.
	KeyFile, KnownHostsFile string

	lifeline io.Closer
	exited   chan struct{}
}

// StartSSHD starts a server and waits until it answers. The caller closes it.
func StartSSHD(options Options) (s *Server, err error) {
	if os.Getuid() != 0 && (options.Dropbear || options.BusyBox || options.Setup != "" || len(options.Users) > 0) {
		return nil, errors.New("this SSH server needs root")
	}
	for range 3 { // Someone else may take the port first.
		s = &Server{Host: "127.0.0.1"}
		if err = s.start(options); err == nil {
			return s, nil
		}
		err = fmt.Errorf("starting an SSH server: %w: %s", err, s.Log())
		s.Close()
	}
	return nil, err
}

func (s *Server) start(options Options) error {
	if err := s.prepare(options); err != nil {
		return err
	}
	log, err := os.OpenFile(filepath.Join(s.Dir, "log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	argv := []string{"/bin/sh", "-ec", s.script(options)}
	if os.Getuid() == 0 {
		argv = append([]string{"unshare", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child"}, argv...)
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.Dir, log, log
	cmd.Env = []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin:" + os.Getenv("PATH"), "DIR=" + s.Dir}
	if s.lifeline, err = cmd.StdinPipe(); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	s.exited = make(chan struct{})
	go func() { _ = cmd.Wait(); close(s.exited) }()
	return s.awaitListening()
}

func (s *Server) prepare(options Options) error {
	me, err := user.Current()
	if err != nil {
		return err
	}
	if s.Dir, err = os.MkdirTemp("", "drover-sshd-"); err != nil {
		return err
	}
	s.User, s.Home = me.Username, filepath.Join(s.Dir, "home")
	s.KeyFile, s.KnownHostsFile = filepath.Join(s.Dir, "id_ed25519"), filepath.Join(s.Dir, "known_hosts")
	l, err := net.Listen("tcp", s.Host+":0")
	if err != nil {
		return err
	}
	s.Port = l.Addr().(*net.TCPAddr).Port
	l.Close()
	return os.WriteFile(filepath.Join(s.Dir, "sshd_config"), []byte(s.config(options)), 0o600)
}

func (s *Server) config(options Options) string {
	config := strings.Join(options.Config, "\n") + "\nListenAddress " + s.Addr() + `
HostKey $DIR/host_ed25519
HostKey $DIR/host_ecdsa
AuthorizedKeysFile $DIR/authorized_keys
StrictModes no
PidFile none
PasswordAuthentication no
KbdInteractiveAuthentication no
PrintMotd no
`
	// For these, sshd does not let the first value win.
	for keyword, value := range map[string]string{"Subsystem": "sftp internal-sftp", "MaxStartups": "200"} {
		if !strings.Contains(config, keyword) {
			config += keyword + " " + value + "\n"
		}
	}
	if options.BusyBox {
		config += "ChrootDirectory /run/busybox\n"
	}
	if os.Getuid() != 0 {
		config += "SetEnv HOME=$DIR/home\n"
	}
	return strings.ReplaceAll(config, "$DIR", s.Dir)
}

const (
	keysScript = `chmod 755 .; mkdir home
for key in id_ed25519 host_ed25519 host_ecdsa; do ssh-keygen -q -t ${key#*_} -N '' -C '' -f $key; done
cp id_ed25519.pub authorized_keys; chmod 644 authorized_keys
echo "[127.0.0.1]:*,[localhost]:*,[::1]:* $(cat host_ed25519.pub)" >known_hosts
`
	privateScript = `mount -t tmpfs -o mode=755 tmpfs /run; mkdir /run/sshd /run/upper /run/work
mount -t overlay -o lowerdir=/etc,upperdir=/run/upper,workdir=/run/work overlay /etc
for dir in /var/log /var/lib/sudo /var/mail; do [ ! -d $dir ] || mount -t tmpfs tmpfs $dir; done
sed -i "s|^root:.*|root:x:0:0:root:$DIR/home:/bin/sh|" /etc/passwd; sed -i 's|^root:[^:]*|root:*|' /etc/shadow
`
	chrootScript = busyBoxScript + `busybox_root /run/busybox; mkdir -p "/run/busybox$DIR/home"
mount -t proc proc /run/busybox/proc; mount --rbind /dev /run/busybox/dev
`
	dropbearScript = `dropbearconvert openssh dropbear host_ed25519 host_dropbear
for home in */; do mkdir "$home.ssh"; cp authorized_keys "$home.ssh"; done
`
)

// script prepares and runs the server, until its input ends.
func (s *Server) script(options Options) string {
	script, server := keysScript, `"$(command -v sshd)" -D -e -f sshd_config`
	if os.Getuid() == 0 {
		script += privateScript
	}
	for _, u := range options.Users {
		script += "useradd -l -m -k /dev/null -p '*' " + quote.Words("-d", filepath.Join(s.Dir, u.Name), "-s", cmp.Or(u.Shell, "/bin/sh"), u.Name) + "\n"
		if u.Password != "" {
			script += "printf '%s\\n' " + quote.Word(u.Name+":"+u.Password) + " | chpasswd -c SHA256\n"
		}
	}
	if options.BusyBox {
		script += chrootScript
	}
	if options.Dropbear {
		script, server = script+dropbearScript, `dropbear -F -E -P /run/dropbear.pid -r "$DIR/host_dropbear" -p `+s.Addr()
	}
	return script + options.Setup + "\nexec 3<&0; " + server + " 3<&- & server=$!\n{ read -r line <&3 || :; kill $server; } & wait $server"
}

func (s *Server) awaitListening() error {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		if log := s.Log(); strings.Contains(log, "Server listening on") || strings.Contains(log, "Not backgrounding") {
			return nil
		}
		select {
		case <-s.exited:
			return errors.New("it exited")
		case <-time.After(10 * time.Millisecond):
		}
	}
	return errors.New("it did not listen in time")
}

// Addr returns the server's address as host:port.
func (s *Server) Addr() string { return net.JoinHostPort(s.Host, strconv.Itoa(s.Port)) }

// Dialer returns a Dialer for s that uses neither the user's configuration nor
// an agent. It still works with its Port set to a Relay's.
func (s *Server) Dialer() ssh.Dialer {
	return ssh.Dialer{
		Host: s.Host, Port: s.Port, User: s.User, KeyFiles: []string{s.KeyFile}, KnownHostsFile: s.KnownHostsFile,
		ConfigFile: "none", Options: []string{"IdentityAgent=none"}, ConnectTimeout: time.Minute,
	}
}

// Log returns what the server has logged.
func (s *Server) Log() string {
	log, _ := os.ReadFile(filepath.Join(s.Dir, "log"))
	return string(log)
}

// Logins returns how many times a client has logged in.
func (s *Server) Logins() int { return len(loginLine.FindAllString(s.Log(), -1)) }

var loginLine = regexp.MustCompile(`Accepted \S+ for |auth succeeded`)

// Close stops the server and removes Dir. Under root, that ends every process that it started.
func (s *Server) Close() error {
	if s.exited != nil {
		s.lifeline.Close()
		<-s.exited
	}
	return os.RemoveAll(s.Dir)
}
