package unpack

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	_ "embed" // for the script
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/drover/drover/action/builtin/internal/archive"
	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/scratch"
)

//go:embed workshop.sh
var workshopSource string

// workshopScript crosses the link with each step, so it has no comments.
var workshopScript = sync.OnceValue(func() string {
	return regexp.MustCompile(`(?m)^\s*#.*\n`).ReplaceAllString(workshopSource, "")
})

// A workshop is a private folder on the target, in which an archive that lies there is taken apart.
//
// Only the archive's headers come to the controller, which reads and judges them as it does those of
// its own archives. The target then cuts out each member's bytes, into a file whose name the controller
// has checked. No tar or unzip ever writes a file, so nothing depends on how they treat a hostile one.
type workshop struct {
	scratch.Folder
	conn   connection.Connection
	format archive.Format
	// size is that of the archive, after any decompression. room is how many bytes its members may take.
	size, room int64
	members    []archive.Member
	// flat reports that a zip file has been replaced by its members' contents, one after another.
	flat bool
}

// zipped reports that each member still has to be unpacked and checked by itself.
func (w *workshop) zipped() bool { return w.format == archive.Zip && !w.flat }

// A workshopError says that an archive could not be taken apart on the target, and that nothing has changed. The
// controller then reads it, and so either does without what the target lacks or tells what is wrong with the archive.
type workshopError struct{ error }

func (e workshopError) Unwrap() error { return e.error }

// giveUp makes a workshopError of err, unless that ends the task in any case.
func giveUp(ctx context.Context, err error) error {
	if err == nil || endsTheTask(ctx, err) {
		return err
	}
	return workshopError{err}
}

// endsTheTask reports whether err is a failure after which no other way is worth trying.
func endsTheTask(ctx context.Context, err error) bool {
	return err != nil && (ctx.Err() != nil || errors.Is(err, connection.ErrUnreachable))
}

// run runs a script of any length that has the functions of workshop.sh.
func (w *workshop) run(ctx context.Context, text string, args ...string) (probe.Answers, error) {
	// The braces keep a script that was cut short from running.
	input := "{\n" + workshopScript() + text + "\nsay done\n}"
	answers, err := probe.RunWithInput(ctx, w.conn, input, `_shop=$1; shift; eval "$(cat)"`, append([]string{w.Path}, args...)...)
	if err == nil && !answers.Has("done") {
		err = fmt.Errorf("the target's script was cut short: %s", answers.Text("stderr"))
	}
	return answers, err
}

// list takes in the archive src, whose Content has its first bytes, and lists its members.
func (w *workshop) list(ctx context.Context, src *remote.File) error {
	w.format = archive.Sniff(bytes.NewReader(src.Content))
	answers, err := w.run(ctx, `_take_in "$1" $2; [ $2 = zip ] || _headers`, src.Path, string(w.format))
	if err != nil {
		return err
	}
	if _, err := fmt.Sscan(answers["sizes"], &w.size, &w.room); err != nil {
		return err
	}
	if w.format != archive.Zip {
		w.members, err = outlineTar(w.size, answers["headers"])
		return err
	}
	if w.members, err = archive.OutlineZip(&tail{ctx: ctx, shop: w}, w.size); err != nil {
		return err
	}
	if err := w.flatten(ctx); err != nil {
		return err
	}
	return w.readLinks(ctx)
}

// flatten has the target's unzip print all of a zip file's members at once. The result
// takes the archive's place only if it has the size and checksum that the headers call for.
func (w *workshop) flatten(ctx context.Context) error {
	var size int64
	for _, m := range w.members {
		if m.Size > w.room-size {
			return nil
		}
		size += m.Size
	}
	sum := archive.JoinedCRC32(w.members)
	answers, err := w.run(ctx, `_flatten "$@"`, strconv.FormatInt(size, 10), gzipEnding(sum, size))
	if w.flat = answers.Has("flat"); !w.flat {
		return err
	}
	var offset int64
	for i := range w.members {
		m := &w.members[i]
		m.Extent = archive.Extent{Offset: offset, Length: m.Size}
		offset += m.Size
	}
	return err
}

// outlineTar reads what _headers printed.
func outlineTar(size int64, headers string) ([]archive.Member, error) {
	plain, err := gzip.NewReader(strings.NewReader(headers))
	if err != nil {
		return nil, err
	}
	lines := bufio.NewReader(plain)
	restore := strings.NewReplacer("\x1c", "\x00", "\x1d", "\n")
	return archive.OutlineTar(size, func(number int64) ([]byte, error) {
		line, err := lines.ReadSlice('\n')
		if err != nil {
			return nil, err
		}
		text := string(line[:len(line)-1])
		if block, ok := strings.CutPrefix(text, strconv.FormatInt(number, 10)+" "); ok {
			return []byte(restore.Replace(block)), nil
		}
		if block, ok := strings.CutPrefix(text, strconv.FormatInt(number, 10)+":"); ok {
			return hex.DecodeString(strings.ReplaceAll(block, " ", ""))
		}
		return nil, errors.New("the target has sent another block")
	})
}

// tail reads the workshop's archive from any offset to its end, and keeps what it has read.
type tail struct {
	ctx  context.Context
	shop *workshop
	data []byte
}

func (t *tail) ReadAt(p []byte, offset int64) (int, error) {
	known := t.shop.size - int64(len(t.data))
	if offset < 0 {
		return 0, errors.New("the archive has a negative offset")
	}
	if offset < known {
		answers, err := t.shop.run(t.ctx, fmt.Sprintf("say bytes; _bytes %d %d || exit", offset, known-offset))
		if err != nil {
			return 0, err
		}
		if int64(len(answers["bytes"])) != known-offset {
			return 0, io.ErrUnexpectedEOF
		}
		t.data = slices.Concat([]byte(answers["bytes"]), t.data)
		known = offset
	}
	return bytes.NewReader(t.data).ReadAt(p, offset-known)
}
