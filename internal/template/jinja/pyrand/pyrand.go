// Package pyrand draws the same numbers from a seed as Python's random module,
// so that `60 | random(seed=inventory_hostname)` gives what it gave under Ansible.
package pyrand

import (
	"crypto/sha512"
	"encoding/binary"
	"math/big"
	"math/rand/v2"
)

// A Rand is a source of random numbers, for one goroutine.
type Rand struct{ next func() uint32 }

// New returns a source that has no seed and cannot be predicted.
func New() *Rand { return &Rand{rand.Uint32} }

// FromText returns the source that Python makes of a string.
func FromText(seed string) *Rand {
	sum := sha512.Sum512([]byte(seed))
	return FromInt(new(big.Int).SetBytes(append([]byte(seed), sum[:]...)))
}

// FromInt returns the source that Python makes of an integer.
func FromInt(seed *big.Int) *Rand {
	key := make([]uint32, max(1, (seed.BitLen()+31)/32))
	bytes := seed.FillBytes(make([]byte, 4*len(key)))
	for i := range key {
		key[i] = binary.BigEndian.Uint32(bytes[len(bytes)-4*i-4:])
	}
	t := &twister{}
	t.seed(key)
	return &Rand{t.next}
}

// Below returns a number from 0 to n-1. n must be positive.
func (r *Rand) Below(n *big.Int) *big.Int {
	for {
		drawn := new(big.Int)
		for have := 0; have < n.BitLen(); have += 32 {
			word := big.NewInt(int64(r.next() >> max(0, have+32-n.BitLen())))
			drawn.Or(drawn, word.Lsh(word, uint(have)))
		}
		if drawn.Cmp(n) < 0 {
			return drawn
		}
	}
}

// IntN is Below for an int.
func (r *Rand) IntN(n int) int { return int(r.Below(big.NewInt(int64(n))).Int64()) }

const stateSize = 624

// twister is the generator MT19937.
type twister struct {
	state [stateSize]uint32
	at    int
}

func (t *twister) seed(key []uint32) {
	s := &t.state
	spread := func(i int) uint32 { return s[i-1] ^ s[i-1]>>30 }
	s[0] = 19650218
	for i := 1; i < stateSize; i++ {
		s[i] = 1812433253*spread(i) + uint32(i)
	}
	i := 1
	mix := func(multiplier, addend uint32) {
		s[i] = s[i] ^ spread(i)*multiplier + addend
		if i++; i == stateSize {
			s[0], i = s[stateSize-1], 1
		}
	}
	for n := range max(stateSize, len(key)) {
		mix(1664525, key[n%len(key)]+uint32(n%len(key)))
	}
	for range stateSize - 1 {
		mix(1566083941, -uint32(i))
	}
	s[0] = 1 << 31
}

func (t *twister) next() uint32 {
	s, i := &t.state, t.at
	t.at = (i + 1) % stateSize
	y := s[i]&(1<<31) | s[t.at]&^(1<<31)
	y = s[(i+397)%stateSize] ^ y>>1 ^ (y&1)*0x9908b0df
	s[i] = y
	y ^= y >> 11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return y ^ y>>18
}
