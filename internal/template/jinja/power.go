package jinja

import (
	"math"
	"math/big"

	"github.com/drover/drover/internal/value/pytext"
)

func floatPower(x, y float64) float64 {
	z := math.Pow(x, y)
	if (math.IsNaN(z) || math.IsInf(z, 0)) && !math.IsNaN(x+y) && !math.IsInf(x+y, 0) {
		failf("%s to the power of %s is not a finite real number", pytext.Float(x), pytext.Float(y))
	}
	if x > 0 && z > 1e-300 && z < 1e300 && z != 1 {
		return precisePower(x, y)
	}
	return z
}

// precisePower rounds correctly, as C's pow does: math.Pow makes 27 ** (1/3) less than 3.
func precisePower(x, y float64) float64 {
	log := wideLog(x)
	return narrow(wideExp(log.Mul(log, wide(y))))
}

// preciseLog is the natural or the common logarithm of a positive number, correctly rounded.
func preciseLog(x float64, common bool) float64 {
	if x == 1 || math.IsInf(x, 0) || math.IsNaN(x) {
		return math.Log(x)
	}
	log := wideLog(x)
	if common {
		log.Quo(log, wideLog(10))
	}
	return narrow(log)
}

func wideLog(x float64) *big.Float {
	log := wide(math.Log(x))
	residue := wideExp(new(big.Float).Neg(log))
	return log.Add(log, residue.Sub(residue.Mul(residue, wide(x)), wide(1))) // a step of Newton's method
}

func narrow(x *big.Float) float64 {
	f, _ := x.Float64()
	return f
}

func wide(f float64) *big.Float { return new(big.Float).SetPrec(192).SetFloat64(f) }

func wideExp(x *big.Float) *big.Float {
	const halvings = 24
	small, sum := new(big.Float).SetMantExp(x, -halvings), wide(1)
	for n := 10.0; n > 0; n-- {
		sum.Add(sum.Quo(sum.Mul(sum, small), wide(n)), wide(1))
	}
	for range halvings {
		sum.Mul(sum, sum)
	}
	return sum
}
