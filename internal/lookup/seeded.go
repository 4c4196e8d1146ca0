package lookup

import (
	"crypto/sha512"
	"math/big"
	"math/bits"
)

// seededChoice gives the choices of Python's random.Random(seed), so that a
// seeded password is the one that Ansible makes.
func seededChoice(seed string) func(n int) int {
	digest := sha512.Sum512([]byte(seed))
	number := new(big.Int).SetBytes(append([]byte(seed), digest[:]...))
	var key []uint32
	for mask := big.NewInt(1<<32 - 1); number.Sign() > 0; number.Rsh(number, 32) {
		key = append(key, uint32(new(big.Int).And(number, mask).Uint64()))
	}
	t := newTwister(key)
	return func(n int) int {
		for {
			if i := int(t.next() >> (32 - bits.Len(uint(n)))); i < n {
				return i
			}
		}
	}
}

const twisterSize = 624

// twister is the generator MT19937.
type twister struct {
	state [twisterSize]uint32
	at    int
}

func newTwister(key []uint32) *twister {
	t := &twister{}
	s := &t.state
	spread := func(i int) uint32 { return s[i-1] ^ s[i-1]>>30 }
	s[0] = 19650218
	for i := 1; i < twisterSize; i++ {
		s[i] = 1812433253*spread(i) + uint32(i)
	}
	i := 1
	store := func(word uint32) {
		if s[i], i = word, i+1; i == twisterSize {
			s[0], i = word, 1
		}
	}
	for k := range max(twisterSize, len(key)) {
		store((s[i] ^ spread(i)*1664525) + key[k%len(key)] + uint32(k%len(key)))
	}
	for range twisterSize - 1 {
		store((s[i] ^ spread(i)*1566083941) - uint32(i))
	}
	s[0] = 1 << 31
	return t
}

func (t *twister) next() uint32 {
	s, i := &t.state, t.at
	t.at = (i + 1) % twisterSize
	y := s[i]&(1<<31) | s[t.at]&(1<<31-1)
	y = s[(i+397)%twisterSize] ^ y>>1 ^ (y&1)*0x9908b0df
	s[i] = y
	y ^= y >> 11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return y ^ y>>18
}
