package connection

import (
	"reflect"
	"unsafe"
)

// KeyOf returns the comparable value by which a [Pool] tells d's settings from
// others'. A [KeyedDialer] that holds another Dialer puts that one's key in its own.
func KeyOf(d Dialer) any {
	var settings any = d
	if keyed, ok := d.(KeyedDialer); ok {
		settings = keyed.DialKey()
	}
	return pair{reflect.TypeOf(d), identity(settings)}
}

type pair struct{ first, second any }

// identity returns a comparable value that is equal only for values that are alike.
func identity(x any) any {
	v := reflect.ValueOf(x)
	if x == nil || v.Comparable() {
		return x
	}
	own := reflect.New(v.Type()).Elem() // Only what has an address shows all its parts.
	own.Set(v)
	var key any = v.Type()
	switch v.Kind() {
	case reflect.Struct:
		for i := range own.NumField() {
			field := own.Field(i)
			exposed := reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
			key = pair{key, identity(exposed.Interface())}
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
