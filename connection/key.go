package connection

import (
	"reflect"
	"unsafe"

	"github.com/drover/drover/connection/internal/dialkey"
)

// KeyOf returns the comparable value by which a [Pool] tells d's settings from
// others'. A [KeyedDialer] that holds another Dialer puts that one's key in its own.
func KeyOf(d Dialer) any {
	keyed, ok := d.(KeyedDialer)
	if !ok {
		return pair{reflect.TypeOf(d), identity(d)}
	}
	key := identity(keyed.DialKey())
	return pair{reflect.TypeOf(d), pair{key, beyondEmbedded(d, key)}}
}

var keyedType = reflect.TypeFor[KeyedDialer]()

// beyondEmbedded returns what else tells d apart if its key is merely that of a Dialer
// that it embeds, as a program's wrapper of ssh.Dialer has: that key knows none of d's own fields.
func beyondEmbedded(d Dialer, key any) any {
	v := reflect.ValueOf(d)
	outer := reflect.Indirect(v)
	if outer.Kind() != reflect.Struct {
		return nil
	}
	for i := range outer.NumField() {
		field := outer.Type().Field(i)
		if !field.Anonymous || !field.Type.Implements(keyedType) {
			continue
		}
		outer = addressable(outer)
		embedded := exposed(outer.Field(i))
		if kind := embedded.Kind(); (kind == reflect.Pointer || kind == reflect.Interface) && embedded.IsNil() {
			continue
		}
		inner := embedded.Interface().(KeyedDialer)
		if identity(inner.DialKey()) != key {
			continue
		}
		if v.Kind() == reflect.Pointer {
			return d // Its other fields may be changing as we read.
		}
		embedded.SetZero() // in our copy
		return pair{KeyOf(inner), identity(outer.Interface())}
	}
	return nil
}

// addressable returns v, or a copy if it has no address. Only what has one shows all its parts.
func addressable(v reflect.Value) reflect.Value {
	if v.CanAddr() {
		return v
	}
	own := reflect.New(v.Type()).Elem()
	own.Set(v)
	return own
}

// exposed returns a field that can be used though it is not exported.
func exposed(field reflect.Value) reflect.Value {
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
}

type pair struct{ first, second any }

// accountOf returns a Dialer's key without its credentials.
func accountOf(key any) any {
	switch key := key.(type) {
	case pair:
		return pair{accountOf(key.first), accountOf(key.second)}
	case [2]any:
		return [2]any{accountOf(key[0]), accountOf(key[1])}
	case dialkey.Credentials:
		return nil
	}
	return key
}

// identity returns a comparable value that is equal only for values that are alike.
func identity(x any) any {
	v := reflect.ValueOf(x)
	if x == nil || v.Comparable() {
		return x
	}
	own := addressable(v)
	var key any = v.Type()
	switch v.Kind() {
	case reflect.Struct:
		for i := range own.NumField() {
			key = pair{key, identity(exposed(own.Field(i)).Interface())}
		}
	case reflect.Slice, reflect.Array:
		for _, item := range own.Seq2() {
			key = pair{key, identity(item.Interface())}
		}
	default:
		// A map or a function is a pointer. Reflection would give a function's code,
		// which closures over different addresses share.
		key = pair{key, *(*unsafe.Pointer)(own.Addr().UnsafePointer())}
	}
	return key
}
