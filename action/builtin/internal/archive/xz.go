package archive

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"hash/crc64"
	"io"
	"slices"
)

var errXZ = errors.New("the xz file is damaged")

// xzFrame is the size of the header of an xz stream, and of its footer.
const xzFrame = 12

// VerifyXZ makes sure that plain has the sizes and checksums that the xz file records.
func VerifyXZ(ctx context.Context, file, plain *io.SectionReader) error {
	end := file.Size()
	plainEnd := plain.Size()
	// Only a stream's end tells where its blocks are, so this goes from the last stream to the first.
	for end > 0 {
		var footer [xzFrame]byte
		if _, err := file.ReadAt(footer[:], end-xzFrame); err != nil {
			return cmp.Or(ctx.Err(), errXZ)
		}
		if string(footer[8:]) == "\x00\x00\x00\x00" { // padding
			end -= 4
			continue
		}
		indexSize := (int64(binary.LittleEndian.Uint32(footer[4:])) + 1) * 4
		end -= xzFrame + indexSize
		if string(footer[10:]) != "YZ" || end < xzFrame {
			return errXZ
		}
		blocks, err := xzIndex(io.NewSectionReader(file, end, indexSize))
		if err != nil {
			return err
		}
		for _, block := range slices.Backward(blocks) {
			if block.stored > uint64(end) || block.plain > uint64(plainEnd) {
				return errXZ
			}
			plainEnd -= int64(block.plain)
			content := cancellable{ctx, io.NewSectionReader(plain, plainEnd, int64(block.plain))}
			sum, err := xzChecksum(footer[9], content)
			if err != nil {
				return err
			}
			recorded := make([]byte, len(sum))
			if _, err := file.ReadAt(recorded, end-int64(len(sum))); err != nil || !bytes.Equal(sum, recorded) {
				return fmt.Errorf("%w: a checksum is wrong", errXZ)
			}
			end -= (int64(block.stored) + 3) &^ 3
		}
		end -= xzFrame
	}
	if end != 0 || plainEnd != 0 {
		return errXZ
	}
	return nil
}

// An xzBlock has the sizes of a block, without its padding, and of its content.
type xzBlock struct{ stored, plain uint64 }

func xzIndex(index io.Reader) (blocks []xzBlock, err error) {
	r := bufio.NewReader(index)
	next := func() (n uint64) {
		if err == nil {
			n, err = binary.ReadUvarint(r)
		}
		return n
	}
	mark := next()
	for count := next(); count > 0 && err == nil; count-- {
		blocks = append(blocks, xzBlock{next(), next()})
	}
	if err != nil || mark != 0 {
		return nil, errXZ
	}
	return blocks, nil
}

// xzChecksum returns the checksum of that kind as a block ends with it.
func xzChecksum(kind byte, content io.Reader) ([]byte, error) {
	const noKind, crc32Kind, crc64Kind, sha256Kind = 0, 1, 4, 10
	var h hash.Hash
	switch kind {
	case noKind:
		return nil, nil
	case crc32Kind:
		h = crc32.NewIEEE()
	case crc64Kind:
		h = crc64.New(crc64.MakeTable(crc64.ECMA))
	case sha256Kind:
		h = sha256.New()
	default:
		return nil, errors.New("the xz file has an unknown kind of checksum")
	}
	_, err := io.Copy(h, content)
	sum := h.Sum(nil)
	if kind != sha256Kind {
		slices.Reverse(sum)
	}
	return sum, err
}
