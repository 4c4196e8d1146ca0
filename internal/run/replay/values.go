package replay

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/drover/drover/internal/safety/secret"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/journal"
)

// JSON alone would lose a value's type and a dictionary's order. So only null, booleans, integers
// and valid text stand for themselves. All else is an array that starts with one of these tags.
const (
	tagList     = "list"
	tagDict     = "dict"  // keys and members take turns
	tagFloat    = "float" // as text, which can be NaN
	tagBytes    = "bytes" // in base64
	tagText     = "text"  // that is not UTF-8, in base64
	tagDate     = "date"
	tagTime     = "time"  // Unix seconds and nanoseconds; and, unless it is naive, the zone's name and offset
	tagVault    = "vault" // the text of a !vault value, and then its ciphertext
	tagOmit     = "omit"
	tagWithheld = "withheld" // a secret, for want of a key
	tagLost     = "lost"     // what only a run can have, such as a function
)

// A packer turns canonical values into what encoding/json writes.
type packer struct {
	// secrets, which may be nil, must stay out of the journal.
	secrets *secret.Set
	vaults  jinja.Vaults
}

func (p packer) pack(v any) any {
	switch v := v.(type) {
	case nil, bool:
		return v
	case int, *big.Int:
		return p.unlessSecret(v, v)
	case float64:
		return []any{tagFloat, strconv.FormatFloat(v, 'g', -1, 64)}
	case string:
		var packed any = v
		if !utf8.ValidString(v) {
			packed = []any{tagText, []byte(v)}
		}
		// Without this, to_yaml would write in clear after a resume what it had written encrypted.
		if encrypted, ok := p.vaults.Encrypted(v); ok {
			packed = []any{tagVault, packed, encrypted}
		}
		return p.unlessSecret(v, packed)
	case []byte:
		return p.unlessSecret(string(v), []any{tagBytes, append([]byte{}, v...)})
	case value.Date:
		return append([]any{tagDate}, packTime(v.Time)...)
	case time.Time:
		return append([]any{tagTime}, packTime(v)...)
	case value.Omit:
		return []any{tagOmit}
	case []any:
		return p.packList(v)
	case *value.Names:
		return p.packList(v.Items())
	case value.Mapping:
		return p.packDict(v)
	case value.Lazy:
		return p.pack(v())
	case value.Missing:
		if errors.Is(v.Err, journal.ErrKey) {
			return []any{tagWithheld}
		}
	}
	return []any{tagLost}
}

// unlessSecret returns packed, unless an event would not show the scalar v as it is.
func (p packer) unlessSecret(v, packed any) any {
	if !p.secrets.Empty() && p.secrets.Plain(v) != v {
		return []any{tagWithheld}
	}
	return packed
}

func packTime(t time.Time) []any {
	if t.Location() == time.UTC {
		return []any{t.Unix(), t.Nanosecond()}
	}
	name, offset := t.Zone()
	return []any{t.Unix(), t.Nanosecond(), name, offset}
}

func (p packer) packList(items []any) any {
	packed := append(make([]any, 0, 1+len(items)), tagList)
	for _, item := range items {
		packed = append(packed, p.pack(item))
	}
	return packed
}

func (p packer) packDict(m value.Mapping) any {
	packed := append(make([]any, 0, 1+2*m.Len()), tagDict)
	for key, member := range m.All() {
		if name := value.KeyText(key); p.secrets.Key(name) != name {
			return []any{tagWithheld}
		}
		packed = append(packed, packer{}.pack(key), p.pack(member))
	}
	return packed
}

// An unpacker reverses a packer, for the values of one task.
type unpacker struct {
	task    string
	vaults  jinja.Vaults
	lacking error // for the last value that was missing
	err     error
}

func (u *unpacker) unpackJSON(text json.RawMessage) any {
	if text == nil {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var packed any
	if err := decoder.Decode(&packed); err != nil {
		u.err = err
	}
	return u.unpack(packed)
}

func (u *unpacker) unpack(packed any) any {
	switch packed := packed.(type) {
	case nil, bool, string:
		return packed
	case json.Number:
		return value.Of(packed)
	case []any:
		if len(packed) > 0 {
			return u.unpackTagged(packed[0], packed[1:])
		}
	}
	return u.malformed()
}

func (u *unpacker) unpackTagged(tag any, parts []any) any {
	switch tag {
	case tagList:
		items := make([]any, len(parts))
		for i, part := range parts {
			items[i] = u.unpack(part)
		}
		return items
	case tagDict:
		if len(parts)%2 != 0 {
			return u.malformed()
		}
		dict := value.NewDict()
		for i := 0; i < len(parts); i += 2 {
			dict.Set(u.unpack(parts[i]), u.unpack(parts[i+1]))
		}
		return dict
	case tagFloat:
		number, err := strconv.ParseFloat(partOf[string](u, parts, 0), 64)
		if err != nil {
			return u.malformed()
		}
		return number
	case tagBytes:
		return u.unpackBytes(parts)
	case tagText:
		return string(u.unpackBytes(parts))
	case tagVault:
		return u.vaults.Restore(partOf[string](u, parts, 0), partOf[string](u, parts, 1))
	case tagDate:
		return value.Date{Time: u.unpackTime(parts)}
	case tagTime:
		return u.unpackTime(parts)
	case tagOmit:
		return value.Omit{}
	case tagWithheld:
		return u.missing(fmt.Errorf("%w: the task %q gave this value in an earlier run, which had no key to seal it with and so did not store it; only a new run, with a key, can", journal.ErrKey, u.task))
	case tagLost:
		return u.missing(fmt.Errorf("the task %q gave this value in an earlier run, and it is of a kind that a journal cannot hold", u.task))
	}
	return u.malformed()
}

func (u *unpacker) missing(err error) value.Missing {
	u.lacking = err
	return value.Missing{Err: err}
}

func (u *unpacker) unpackBytes(parts []any) []byte {
	data, err := base64.StdEncoding.DecodeString(partOf[string](u, parts, 0))
	if err != nil {
		u.malformed()
	}
	return data
}

func (u *unpacker) unpackTime(parts []any) time.Time {
	t := time.Unix(int64(partOf[int](u, parts, 0)), int64(partOf[int](u, parts, 1)))
	if len(parts) <= 2 {
		return t.UTC()
	}
	return t.In(time.FixedZone(partOf[string](u, parts, 2), partOf[int](u, parts, 3)))
}

// partOf returns the i-th of a tag's parts, which has to be a T.
func partOf[T any](u *unpacker, parts []any, i int) T {
	var found any
	if i < len(parts) {
		found = u.unpack(parts[i])
	}
	part, ok := found.(T)
	if !ok {
		u.malformed()
	}
	return part
}

func (u *unpacker) malformed() any {
	u.err = fmt.Errorf("the journal has a malformed value in the result of the task %q", u.task)
	return nil
}
