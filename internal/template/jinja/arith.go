package jinja

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/pytext"
)

func isInteger(v any) bool {
	switch v.(type) {
	case int, bool, *big.Int:
		return true
	}
	return false
}

func isNumber(v any) bool { return isInteger(v) || is[float64](v) }

func asInt(v any) int {
	switch x := v.(type) {
	case int:
		return x
	case bool:
		return choose(x, 1, 0)
	case *big.Int:
		failf("the integer is too large for this use")
	}
	failf("'%s' object cannot be interpreted as an integer", typeName(defined(v)))
	return 0
}

func asBig(v any) *big.Int {
	if n, ok := v.(*big.Int); ok {
		return n
	}
	return big.NewInt(int64(asInt(v)))
}

func asFloat(v any) float64 {
	switch x := v.(type) {
	case float64:
		return x
	case int, bool:
		return float64(asInt(v))
	case *big.Int:
		f, _ := x.Float64()
		if math.IsInf(f, 0) {
			failf("int too large to convert to float")
		}
		return f
	}
	wrongType(v, "a number")
	return 0
}

// shrink returns n as an int if it fits one, and refuses it if it is too large.
func shrink(n *big.Int) any {
	checkBits(n.BitLen())
	return value.Integer(n)
}

func checkBits(n int) {
	if n > maxIntBits {
		failLimit("an integer has more than %d bits", maxIntBits)
	}
}

// truncate is Python's int of a float.
func truncate(f float64) any {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		failf("cannot convert float %s to integer", pytext.Float(f))
	}
	n, _ := big.NewFloat(f).Int(nil)
	return shrink(n)
}

func unary(op string, v any) any {
	switch x := v.(type) {
	case float64:
		return choose(op == "-", -x, x)
	case duration:
		return choose(op == "-", -x, x)
	case int, bool, *big.Int:
		return arithmetic(op, 0, v)
	}
	panic(failure{fmt.Errorf("bad operand type for unary %s: '%s'", op, typeName(defined(v)))})
}

func arithmetic(op string, a, b any) any {
	switch {
	case isInteger(a) && isInteger(b):
		return integerOp(op, a, b)
	case isNumber(a) && isNumber(b):
		return floatOp(op, asFloat(a), asFloat(b))
	case op == "%" && is[string](a):
		return percentFormat(a.(string), b)
	}
	v, ok := sequenceOp(op, defined(a), defined(b))
	if !ok {
		v, ok = timeOp(op, a, b)
	}
	if !ok {
		failf("unsupported operand type(s) for %s: '%s' and '%s'", op, typeName(a), typeName(b))
	}
	return v
}

func sequenceOp(op string, a, b any) (any, bool) {
	switch {
	case op == "*" && isInteger(a):
		return repeated(b, asInt(a))
	case op == "*" && isInteger(b):
		return repeated(a, asInt(b))
	case op != "+":
	case is[string](a) && is[string](b):
		return a.(string) + b.(string), true
	case is[*list](a) && is[*list](b):
		return newList(slices.Concat(items(a), items(b))), true
	case is[tuple](a) && is[tuple](b):
		return slices.Concat(a.(tuple), b.(tuple)), true
	case is[[]byte](a) && is[[]byte](b):
		checkText(length(a) + length(b))
		return slices.Concat(a.([]byte), b.([]byte)), true
	}
	return nil, false
}

func repeated(v any, n int) (any, bool) {
	switch x := v.(type) {
	case string:
		return repeat(x, n), true
	case *list, tuple:
		checkItems(times(length(v), n))
		return sameKind(v, slices.Repeat(items(v), min(max(n, 0), maxItems))), true
	}
	return nil, false
}

// sameKind returns members as a tuple if like is one, and otherwise as a list.
func sameKind(like any, members []any) any {
	if is[tuple](like) {
		return tuple(members)
	}
	return newList(members)
}

func integerOp(op string, a, b any) any {
	x, xSmall := a.(int)
	y, ySmall := b.(int)
	// Halves of an int cannot overflow.
	const half = 1 << (strconv.IntSize/2 - 1)
	if !xSmall || !ySmall || x <= -half || x >= half || y <= -half || y >= half {
		return bigOp(op, asBig(a), asBig(b))
	}
	switch {
	case op == "+":
		return x + y
	case op == "-":
		return x - y
	case op == "*":
		return x * y
	case op == "/":
		return floatOp(op, float64(x), float64(y))
	case op == "//" && x >= 0 && y > 0:
		return x / y
	case op == "%" && x >= 0 && y > 0:
		return x % y
	}
	return bigOp(op, asBig(a), asBig(b))
}

func bigOp(op string, x, y *big.Int) any {
	z := new(big.Int)
	switch op {
	case "+":
		return shrink(z.Add(x, y))
	case "-":
		return shrink(z.Sub(x, y))
	case "*":
		return shrink(z.Mul(x, y))
	case "**":
		return bigPower(x, y)
	}
	if y.Sign() == 0 {
		failf("division by zero")
	}
	if op == "/" {
		f, _ := new(big.Rat).SetFrac(x, y).Float64()
		return f
	}
	quotient, remainder := z.QuoRem(x, y, new(big.Int))
	if remainder.Sign() != 0 && remainder.Sign() != y.Sign() {
		quotient.Sub(quotient, big.NewInt(1))
		remainder.Add(remainder, y)
	}
	return shrink(choose(op == "//", quotient, remainder))
}

func bigPower(x, y *big.Int) any {
	if y.Sign() < 0 {
		return floatOp("**", asFloat(x), asFloat(y))
	}
	if x.BitLen() > 1 {
		checkBits(times(x.BitLen()-1, choose(y.BitLen() > 30, maxText, int(y.Int64()))))
	}
	return shrink(new(big.Int).Exp(x, y, nil))
}

func floatOp(op string, x, y float64) float64 {
	switch op {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "**":
		return floatPower(x, y)
	}
	if y == 0 {
		failf("division by zero")
	}
	if op == "/" {
		return x / y
	}
	remainder := math.Mod(x, y)
	if remainder != 0 && (remainder < 0) != (y < 0) {
		remainder += y
	}
	if op == "%" {
		return math.Copysign(remainder, y)
	}
	return math.Round((x - remainder) / y)
}
