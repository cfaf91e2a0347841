// Package errors makes errors, and looks through those that wrap others.
package errors

import "runtime"

type errorString struct{ s string }

func (e *errorString) Error() string { return e.s }

func New(text string) error { return &errorString{text} }

func Unwrap(err error) error {
	if wrapper, ok := err.(interface{ Unwrap() error }); ok {
		return wrapper.Unwrap()
	}
	return nil
}

func Is(err, target error) bool {
	if target == nil {
		return err == nil
	}
	wanted, address := runtime.Unpack(target)
	for ; err != nil; err = Unwrap(err) {
		if t, other := runtime.Unpack(err); t == wanted {
			if isEqual, _ := runtime.compare(t, address, other); isEqual {
				return true
			}
		}
		if judge, ok := err.(interface{ Is(error) bool }); ok && judge.Is(target) {
			return true
		}
	}
	return false
}

func As(err error, target interface{}) bool {
	pointer, place := runtime.typeOf(target), runtime.dataOf(target)
	if pointer == nil || pointer.Kind != runtime.Pointer || place == nil {
		panic("errors: target must be a non-nil pointer")
	}
	for wanted := pointer.Element; err != nil; err = Unwrap(err) {
		t, address := runtime.Unpack(err)
		if wanted.Kind == runtime.Interface && runtime.implements(t, wanted) {
			*(*interface{})(place) = err
			return true
		}
		if t == wanted {
			runtime.move(place, address, t.Size)
			return true
		}
		if judge, ok := err.(interface{ As(interface{}) bool }); ok && judge.As(target) {
			return true
		}
	}
	return false
}
