package journal

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// File is the path of a [Journal] in a file, which a run makes if need be. Only its owner can read it.
// It is locked while a run has it open, and a record that was cut short by a crash is dropped.
type File string

// A file has a header line, and then a line for each record: its CRC-32C in hex, a space and the record.
const (
	headerStart = "drover journal "
	header      = headerStart + "1\n"
	sumWidth    = 8
)

// Open implements [Journal]. It changes nothing in a file that is no journal.
func (f File) Open(ctx context.Context, read func(record []byte) error) (Writer, error) {
	file, err := os.OpenFile(string(f), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	w := &fileWriter{file: file}
	if err := w.open(ctx, read); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", f, err), file.Close())
	}
	return w, nil
}

// fileWriter is an open, locked file.
type fileWriter struct {
	file    *os.File
	end     int64 // of the last whole record
	unended bool  // that lacks its line end

	mended bool // what followed end is gone
	linked bool // the file's entry in its folder is on disk
	buffer []byte
}

func (w *fileWriter) open(ctx context.Context, read func([]byte) error) error {
	info, err := w.file.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return errors.New("a journal must be a regular file")
	}
	if err := lock(w.file); err != nil {
		return err
	}
	lines := bufio.NewReaderSize(w.file, 64<<10)
	if err := w.readHeader(lines); err != nil || w.end == 0 {
		return err
	}
	return w.readRecords(ctx, lines, read)
}

// readHeader leaves w.end at zero if the file has no more than the start of a header.
func (w *fileWriter) readHeader(lines *bufio.Reader) error {
	line, err := lines.ReadSlice('\n')
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
		return err
	}
	text := strings.Replace(strings.TrimPrefix(string(line), "\ufeff"), "\r\n", "\n", 1)
	version, isJournal := strings.CutPrefix(text, headerStart)
	switch {
	case text == header:
		w.end = int64(len(line))
	case errors.Is(err, io.EOF) && strings.HasPrefix(header, strings.TrimRight(text, "\x00")):
		// A file system may show zeros for what a crash kept it from writing.
	case isJournal:
		return fmt.Errorf("the journal has the version %.20q, and this library reads version 1", strings.TrimSuffix(version, "\n"))
	default:
		return errors.New("the file is not a journal")
	}
	return nil
}

func (w *fileWriter) readRecords(ctx context.Context, lines *bufio.Reader, read func([]byte) error) error {
	damaged := 0 // the number of the first line that is no record
	for number := 2; ctx.Err() == nil; number++ {
		line, err := lines.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		record, whole := recordIn(line)
		switch {
		case len(line) == 0:
			return nil
		case !whole && damaged == 0:
			damaged = number
		case !whole:
		case damaged != 0:
			// A crash leaves no gap. To drop all that follows one would repeat finished tasks.
			return fmt.Errorf("line %d is damaged", damaged)
		default:
			if err := read(record); err != nil {
				return fmt.Errorf("line %d: %w", number, err)
			}
			w.end += int64(len(line))
			w.unended = err != nil
		}
	}
	return context.Cause(ctx)
}

// recordIn returns the record of a line, and whether it matches its checksum.
func recordIn(line []byte) ([]byte, bool) {
	sum, record, _ := bytes.Cut(bytes.TrimRight(line, "\r\n\x00"), []byte(" "))
	return record, bytes.Equal(sum, appendSum(nil, record))
}

func appendSum(to, record []byte) []byte {
	return fmt.Appendf(to, "%0*x", sumWidth, crc32.Checksum(record, crc32.MakeTable(crc32.Castagnoli)))
}

func (w *fileWriter) Append(_ context.Context, records [][]byte) error {
	// This waits for the first record, so that a run which is refused leaves the file as it was.
	if !w.mended {
		if err := errors.Join(w.file.Chmod(0o600), w.file.Truncate(w.end)); err != nil {
			return err
		}
		w.mended = true
	}
	w.buffer = w.buffer[:0]
	if w.end == 0 {
		w.buffer = append(w.buffer, header...)
	}
	if w.unended {
		w.buffer = append(w.buffer, '\n')
		w.unended = false
	}
	for _, record := range records {
		if bytes.ContainsAny(record, "\r\n") {
			return errors.New("a record of a journal cannot have a line end")
		}
		w.buffer = appendSum(w.buffer, record)
		w.buffer = append(w.buffer, ' ')
		w.buffer = append(w.buffer, record...)
		w.buffer = append(w.buffer, '\n')
	}
	written, err := w.file.WriteAt(w.buffer, w.end)
	w.end += int64(written)
	return err
}

func (w *fileWriter) Sync(context.Context) error {
	if err := w.file.Sync(); err != nil || w.linked {
		return err
	}
	w.linked = true
	return syncFolder(filepath.Dir(w.file.Name()))
}

func (w *fileWriter) Close() error { return w.file.Close() }
