package testenv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// A Docker is a dockerd with no network, which has its own view of the machine's
// files and its own processes. It ends with this process at the latest.
type Docker struct {
	// Host is the address of its socket, for --host and DOCKER_HOST.
	Host string

	dir      string
	lifeline io.Closer
	exited   chan struct{}
}

// dockerScript runs the daemon in the current folder until its input ends. What dockerd
// and containerd write elsewhere, whatever they are told, goes to file systems in memory.
const dockerScript = `mount --make-rshared /
for dir in /run /var/lib /etc/docker /opt; do [ ! -d $dir ] || mount -t tmpfs tmpfs $dir; done
echo '{}' >daemon.json
dockerd --config-file "$PWD/daemon.json" --host "unix://$PWD/socket" --pidfile "$PWD/pid" \
	--data-root "$PWD/data" --exec-root /run/docker --storage-driver vfs --cgroup-parent "/${PWD##*/}" \
	--exec-opt native.cgroupdriver=cgroupfs --bridge none --iptables=false --ip-forward=false --ip-masq=false </dev/null &
daemon=$!
exec 3<&0
{ read -r line <&3 || :; kill $daemon; } &
wait $daemon`

// NewDocker starts a daemon for an integration test, which it closes the daemon with.
// It has the image "busybox": a [BusyBoxRoot] with the further account app.
func NewDocker(t testing.TB) *Docker {
	t.Helper()
	Integration(t)
	dir, err := os.MkdirTemp("", "drover-docker-") // A test's own folder can be too long for a socket.
	d := keep(t, &Docker{Host: "unix://" + dir + "/socket", dir: dir}, err)
	if err := d.start(); err != nil {
		log, _ := os.ReadFile(filepath.Join(dir, "log"))
		t.Fatalf("starting dockerd: %v: %s", err, log)
	}
	return d
}

func (d *Docker) start() error {
	log, err := os.Create(filepath.Join(d.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command("unshare", "--mount", "--net", "--pid", "--fork", "--mount-proc", "--kill-child", "/bin/sh", "-ec", dockerScript)
	cmd.Dir = d.dir
	cmd.Env = []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin"}
	cmd.Stdout, cmd.Stderr = log, log
	if d.lifeline, err = cmd.StdinPipe(); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	d.exited = make(chan struct{})
	go func() { _ = cmd.Wait(); close(d.exited) }()
	if err := d.awaitAnswer(); err != nil {
		return err
	}
	return d.importImage()
}

func (d *Docker) awaitAnswer() error {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		if _, err := d.run("version"); err == nil {
			return nil
		}
		select {
		case <-d.exited:
			return errors.New("it exited")
		case <-time.After(100 * time.Millisecond):
		}
	}
	return errors.New("it did not answer in time")
}

func (d *Docker) importImage() error {
	script := busyBoxScript + `cd "$1"; busybox_root image
echo app:x:1001:1001::/tmp:/bin/sh >>image/etc/passwd; echo app:x:1001: >>image/etc/group
tar -cf image.tar -C image .`
	if out, err := adminScript(script, d.dir).CombinedOutput(); err != nil {
		return fmt.Errorf("making an image: %w: %s", err, out)
	}
	_, err := d.run("import", filepath.Join(d.dir, "image.tar"), "busybox")
	return err
}

func (d *Docker) run(args ...string) (string, error) {
	out, err := exec.Command("docker", append([]string{"--config", d.dir, "--host", d.Host}, args...)...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("docker %s: %w: %s", args[0], err, out)
	}
	return string(bytes.TrimSpace(out)), nil
}

// Run runs the docker program against d, and returns what it prints. A failure is t's.
func (d *Docker) Run(t testing.TB, args ...string) string {
	t.Helper()
	out, err := d.run(args...)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

// Start starts an idle container of the image, with further flags for "docker run".
func (d *Docker) Start(t testing.TB, name string, flags ...string) {
	t.Helper()
	args := append([]string{"run", "--detach", "--name", name, "--network", "none", "--stop-signal", "KILL"}, flags...)
	d.Run(t, append(args, "busybox", "/bin/sh", "-c", "sleep 3600 & wait")...)
}

// Close stops the daemon and its containers, and removes their files and control groups.
func (d *Docker) Close() error {
	if d.exited != nil {
		d.lifeline.Close()
		<-d.exited
	}
	for _, parent := range []string{"/sys/fs/cgroup/", "/sys/fs/cgroup/*/"} {
		groups, _ := filepath.Glob(parent + filepath.Base(d.dir))
		for _, group := range groups {
			os.Remove(group)
		}
	}
	return os.RemoveAll(d.dir)
}
