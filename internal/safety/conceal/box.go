package conceal

// Box holds a value that printing does not show, and that only this module can put in or take out.
type Box[T any] struct{ held *T }

// Boxed returns a Box that holds v.
func Boxed[T any](v T) Box[T] { return Box[T]{&v} }

// Open returns what b holds, and false for the zero Box.
func (b Box[T]) Open() (v T, ok bool) {
	if b.held == nil {
		return v, false
	}
	return *b.held, true
}
