package jinja

import (
	"errors"
	"math/big"
	"strconv"
	"strings"
	"unicode"

	"github.com/drover/drover/internal/value/pytext"
)

// withoutUnderscores removes the underscores that may stand between digits, and is "" for any others.
func withoutUnderscores(s string) string {
	if strings.HasPrefix(s, "_") || strings.HasSuffix(s, "_") || strings.Contains(s, "__") {
		return ""
	}
	return strings.ReplaceAll(s, "_", "")
}

// asciiDigits respells the decimal digits of other scripts, which Python reads too.
func asciiDigits(s string) string {
	if isASCII(s) {
		return s
	}
	return strings.Map(func(r rune) rune {
		if !unicode.IsDigit(r) {
			return r
		}
		// Unicode keeps each script's digits together, from zero to nine.
		zero := r
		for unicode.IsDigit(zero - 1) {
			zero--
		}
		return '0' + (r-zero)%10
	}, s)
}

// parseInt is Python's int(s, base).
func parseInt(s string, base int) (any, bool) {
	s = strings.TrimSpace(s)
	if n, err := strconv.Atoi(s); err == nil && base == 10 {
		return n, true
	}
	s = asciiDigits(s)
	sign := ""
	if s != "" && (s[0] == '-' || s[0] == '+') {
		sign, s = s[:1], s[1:]
	}
	s, base = cutBasePrefix(s, base)
	if base < 2 || base > 36 || len(s) > pytext.MaxDigits || strings.ContainsAny(s, "+-") {
		return nil, false
	}
	n, ok := new(big.Int).SetString(sign+withoutUnderscores(s), base)
	if !ok {
		return nil, false
	}
	return shrink(n), true
}

func cutBasePrefix(s string, base int) (string, int) {
	if len(s) > 2 && s[0] == '0' {
		if i := strings.IndexByte("box", s[1]|0x20); i >= 0 && (base == 0 || base == []int{2, 8, 16}[i]) {
			return strings.TrimPrefix(s[2:], "_"), []int{2, 8, 16}[i]
		}
	}
	return s, choose(base == 0, 10, base)
}

// parseFloat is Python's float(s).
func parseFloat(s string) (float64, bool) {
	f, err := strconv.ParseFloat(withoutUnderscores(asciiDigits(strings.TrimSpace(s))), 64)
	return f, (err == nil || errors.Is(err, strconv.ErrRange)) && !strings.ContainsAny(s, "xX")
}
