package shell

import "bytes"

// maxMarker bounds the text of a marker, so that a hostile host cannot make us buffer.
const maxMarker = 32

// A splitter separates markers from output, wherever reads happen to divide them.
type splitter struct {
	prefix []byte
	held   []byte // might be the start of a marker
}

// split hands the bytes of p on, in order, to output and marker. It stops and
// returns the rest if marker returns false.
func (s *splitter) split(p []byte, output func([]byte), marker func(string) bool) (rest []byte) {
	if len(s.held) > 0 {
		p, s.held = append(s.held, p...), nil
	}
	for len(p) > 0 {
		start, end := s.find(p)
		if start > 0 {
			output(p[:start])
		}
		if end < 0 {
			s.held = append(s.held, p[start:]...)
			return nil
		}
		text := string(p[start+len(s.prefix) : end])
		if p = p[end+1:]; !marker(text) {
			return p
		}
	}
	return nil
}

// find returns where the first marker starts and where its newline is. If end
// is negative, p[start:] is all that could yet turn out to be a marker.
func (s *splitter) find(p []byte) (start, end int) {
	for {
		i := bytes.IndexByte(p[start:], s.prefix[0])
		if i < 0 {
			return len(p), -1
		}
		start += i
		if bytes.HasPrefix(s.prefix, p[start:]) {
			return start, -1
		}
		if text, ok := bytes.CutPrefix(p[start:], s.prefix); ok {
			if n := bytes.IndexByte(text[:min(len(text), maxMarker)], '\n'); n >= 0 {
				return start, start + len(s.prefix) + n
			}
			if len(text) < maxMarker {
				return start, -1
			}
		}
		start++
	}
}
