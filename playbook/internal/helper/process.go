package helper

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/value"
)

const (
	// lastWords is how long a process gets to write its stack, or to clean up, before it is killed.
	lastWords = 2 * time.Second
	// maxLog is how much of the end of a process's output is shown.
	maxLog = 8 << 10
)

// process is the helper or one of its workers. One goroutine at a time uses it, apart from close.
type process struct {
	conn   *net.UnixConn
	reader *bufio.Reader
	log    string // the file that has its output
	pid    int
	cmd    *exec.Cmd // nil for a worker, which is no child of this program

	search *Search // that it was last told of
	busy   bool    // it has not replied to its last request, and so can take no other
}

// newProcess returns a process that is yet to start, and its end of the socket.
func newProcess() (*process, *os.File, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, nil, fmt.Errorf("connecting to Python: %w", err)
	}
	return &process{conn: ours, reader: bufio.NewReader(ours)}, theirs, nil
}

// request returns members with what says which plugin is meant, and where plugins are.
func (p *process) request(plugin Plugin, members *value.Dict) *value.Dict {
	members.Update(value.NewDict("kind", string(plugin.Kind), "name", plugin.Name, "file", plugin.File))
	if p.search != plugin.Search {
		p.search = plugin.Search
		members.Set("folders", value.Of(plugin.Search.Folders))
		members.Set("playbooks", value.Of(append([]string{}, plugin.Search.Playbooks...)))
	}
	return members
}

// send writes a message, whose first four bytes are room for its length.
func (p *process) send(message []byte) error {
	binary.BigEndian.PutUint32(message, uint32(len(message)-4))
	_, err := p.conn.Write(message)
	return err
}

func (p *process) receive() ([]byte, error) {
	var length [4]byte
	if _, err := io.ReadFull(p.reader, length[:]); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(length[:])
	if size > files.MaxSize {
		return nil, fmt.Errorf("its message is %w of %d MiB", files.ErrTooLarge, files.MaxSize>>20)
	}
	message := make([]byte, size)
	_, err := io.ReadFull(p.reader, message)
	return message, err
}

// kill ends the process and its process group. It returns its last output, which says where it was.
func (p *process) kill() string {
	if target, err := os.FindProcess(p.pid); err == nil {
		askForStack(target)
		p.awaitEnd()
		killGroup(p.pid)
		_ = target.Kill() // A worker that has only just been forked has no group yet.
		_ = target.Release()
	}
	log, _ := os.ReadFile(p.log) // It may have died before it had one.
	return strings.TrimSpace(string(log[max(len(log)-maxLog, 0):]))
}

// awaitEnd waits a little for the process to end.
func (p *process) awaitEnd() {
	_ = p.conn.SetDeadline(time.Now().Add(lastWords))
	_, _ = io.Copy(io.Discard, p.reader)
}

// hangUp tells the helper that the run is over, and waits until it has ended its workers.
func (p *process) hangUp() {
	_ = p.conn.CloseWrite()
	p.awaitEnd()
	_ = p.cmd.Process.Kill()
}

func (p *process) close() {
	_ = p.conn.Close()
	_ = os.Remove(p.log)
}
