package revoked

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math/big"
)

// The format is that of OpenSSH's PROTOCOL.krl.
const (
	magic = "SSHKRL\n\x00"

	certificates = 1
	explicitKeys = 2
	sha1Sums     = 3
	sha256Sums   = 5
	extension    = 255

	serialList    = 0x20
	serialRange   = 0x21
	serialBitmap  = 0x22
	keyIDs        = 0x23
	certExtension = 0x39
)

// keyForms says how each section that lists keys writes one.
var keyForms = map[byte]func([]byte) []byte{
	explicitKeys: bytes.Clone,
	sha1Sums:     func(key []byte) []byte { sum := sha1.Sum(key); return sum[:] },
	sha256Sums:   func(key []byte) []byte { sum := sha256.Sum256(key); return sum[:] },
}

// A cursor reads the fields of a KRL. After an error it reads as empty.
type cursor struct {
	data []byte
	err  *error // shared with the cursors of its parts
}

func (c *cursor) more() bool { return len(c.data) > 0 && *c.err == nil }

func (c *cursor) fail(err error) {
	if *c.err == nil {
		*c.err = err
	}
}

func (c *cursor) take(n uint64) []byte {
	if n > uint64(len(c.data)) {
		c.fail(errors.New("the revocation list is cut short"))
		return nil
	}
	taken := c.data[:n]
	c.data = c.data[n:]
	return taken
}

func (c *cursor) number(size uint64) uint64 {
	var padded [8]byte
	copy(padded[8-size:], c.take(size))
	return binary.BigEndian.Uint64(padded[:])
}

func (c *cursor) text() []byte { return c.take(c.number(4)) }

func (c *cursor) section() (kind byte, body *cursor) {
	kind = byte(c.number(1))
	return kind, &cursor{c.text(), c.err}
}

func (c *cursor) skipExtension() {
	name := c.text()
	if critical := c.number(1) != 0; critical {
		c.fail(fmt.Errorf("the revocation list needs the extension %q", name))
	}
}

func (s subject) inKRL(data []byte) (found bool, err error) {
	c := &cursor{data[len(magic):], &err}
	if version := c.number(4); version != 1 {
		c.fail(fmt.Errorf("the revocation list has the unknown version %d", version))
	}
	c.take(3 * 8) // Its own version, date and flags.
	c.text()      // Reserved.
	c.text()      // A comment.
	for c.more() {
		switch kind, body := c.section(); kind {
		case certificates:
			found = s.inCertificates(body) || found
		case explicitKeys, sha1Sums, sha256Sums:
			for body.more() {
				found = s.hasKey(body.text(), keyForms[kind]) || found
			}
		case extension:
			body.skipExtension()
		default:
			c.fail(fmt.Errorf("the revocation list has a section of the unknown kind %d", kind))
		}
	}
	return found, err
}

// inCertificates searches the section of one authority, or of all if it names none.
func (s subject) inCertificates(c *cursor) bool {
	authority := c.text()
	c.text() // Reserved.
	var serial uint64
	var id string
	if s.cert != nil {
		serial, id = s.cert.Serial, s.cert.KeyId
	}
	bySerial, byID := false, false
	for c.more() {
		switch kind, body := c.section(); kind {
		case serialList:
			for body.more() {
				bySerial = body.number(8) == serial || bySerial
			}
		case serialRange:
			first, last := body.number(8), body.number(8)
			bySerial = bySerial || first <= serial && serial <= last
		case serialBitmap:
			first, bits := body.number(8), new(big.Int).SetBytes(body.text())
			bySerial = bySerial || serial >= first && serial-first < uint64(bits.BitLen()) && bits.Bit(int(serial-first)) == 1
		case keyIDs:
			for body.more() {
				byID = string(body.text()) == id || byID
			}
		case certExtension:
			body.skipExtension()
		default:
			c.fail(fmt.Errorf("the revocation list names certificates in the unknown way %d", kind))
		}
	}
	applies := s.cert != nil && (len(authority) == 0 || bytes.Equal(authority, s.cert.SignatureKey.Marshal()))
	return applies && (byID || bySerial && serial != 0) // Zero is the serial of a certificate that was given none.
}
