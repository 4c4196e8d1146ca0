package replay

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
)

// describe spells out a value's types and order.
func describe(v any) string {
	text := fmt.Sprintf("%T(", v)
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			text += describe(item)
		}
	case *value.Dict:
		for key, member := range v.All() {
			text += describe(key) + describe(member)
		}
	case string, []byte:
		text += fmt.Sprintf("%q", v)
	default:
		text += fmt.Sprint(v, jinja.Repr(v))
	}
	return text + ")"
}

func TestValuesKeepTheirTypesAndOrder(t *testing.T) {
	moment := time.Date(2024, 2, 29, 1, 2, 3, 456, time.UTC)
	scalars := []any{
		nil, true, false, 0, -1, math.MaxInt, math.MinInt, new(big.Int).Lsh(big.NewInt(1), 100),
		1.0, math.Copysign(0, -1), 0.1, 1e300, math.NaN(), math.Inf(-1),
		"", "1", "list", "{{ 1 }}", "line\r\n\x00\u2028<é😀>", "\ufffd", "\xff\xfe", []byte{}, []byte("text"), []byte{0xff},
		moment, moment.In(time.FixedZone("UTC", 0)), moment.In(time.FixedZone("", -5400)), moment.AddDate(-2023, 0, 0),
		value.Date{Time: moment.Truncate(24 * time.Hour)}, value.Omit{},
	}
	keyed := value.NewDict("z", 1, "a", 2, 3, "int", 1.5, "float", nil, "none", false, "bool", "\xff", "raw")
	for _, v := range append(scalars, []any{}, []any{"withheld"}, scalars, value.NewDict(), keyed, value.NewDict("deep", []any{keyed, scalars})) {
		text, err := json.Marshal(packer{}.pack(v))
		require.NoError(t, err)
		var u unpacker
		assert.Equal(t, describe(v), describe(u.unpackJSON(text)))
		require.NoError(t, u.err)
	}
}

func TestAMalformedValueIsAnError(t *testing.T) {
	for _, text := range []string{`[]`, `{}`, `[[]]`, `["unknown"]`, `["float"]`, `["float","x"]`, `["bytes",1]`, `["bytes","*"]`, `["time",1]`, `["time",1,2,3,4]`, `["dict",["list"]]`} {
		var u unpacker
		u.unpackJSON(json.RawMessage(text))
		assert.Error(t, u.err, text)
	}
}
