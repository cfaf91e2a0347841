// Package fmt formats values as text.
package fmt

import (
	"errors"
	"runtime"
)

type Stringer interface{ String() string }

type GoStringer interface{ GoString() string }

type State interface {
	Write(bytes []byte) (int, error)
	Width() (int, bool)
	Precision() (int, bool)
	Flag(flag int) bool
}

type Formatter interface{ Format(state State, verb rune) }

type writer interface {
	Write(bytes []byte) (int, error)
}

func Print(values ...interface{}) (int, error)   { return emit(putAll(values)) }
func Println(values ...interface{}) (int, error) { return emit(putLine(values)) }
func Sprint(values ...interface{}) string        { return runtime.take(putAll(values)) }
func Sprintln(values ...interface{}) string      { return runtime.take(putLine(values)) }

func Printf(format string, values ...interface{}) (int, error) {
	return emit(newPrinter().format(format, values))
}

func Sprintf(format string, values ...interface{}) string {
	return runtime.take(newPrinter().format(format, values))
}

func Fprint(w writer, values ...interface{}) (int, error) {
	return w.Write([]byte(Sprint(values...)))
}

func Fprintln(w writer, values ...interface{}) (int, error) {
	return w.Write([]byte(Sprintln(values...)))
}

func Fprintf(w writer, format string, values ...interface{}) (int, error) {
	return w.Write([]byte(Sprintf(format, values...)))
}

type wrapError struct {
	msg string
	err error
}

func (e *wrapError) Error() string { return e.msg }
func (e *wrapError) Unwrap() error { return e.err }

func Errorf(format string, values ...interface{}) error {
	p := newPrinter()
	p.mayWrap = true
	text := runtime.take(p.format(format, values))
	if p.wrapped != nil {
		return &wrapError{text, p.wrapped}
	}
	return errors.New(text)
}

func emit(mark int) (int, error) {
	if count := runtime.flush(1, mark); count >= 0 {
		return count, nil
	}
	return 0, errors.New("write /dev/stdout: failed")
}

// putAll, putLine and format give the mark after which they have put their text.
func putAll(values []interface{}) int {
	p, mark, wasString := newPrinter(), runtime.mark(), true
	for _, value := range values {
		isString := value != nil && runtime.typeOf(value).Kind == runtime.String
		if !isString && !wasString {
			runtime.put(" ")
		}
		p.argument(value)
		wasString = isString
	}
	return mark
}

func putLine(values []interface{}) int {
	p, mark := newPrinter(), runtime.mark()
	for index, value := range values {
		if index > 0 {
			runtime.put(" ")
		}
		p.argument(value)
	}
	runtime.put("\n")
	return mark
}

type printer struct {
	spec runtime.Spec
	// The flags # and + of the verb v.
	isSyntax, hasNames bool
	// While a bad verb is reported, no methods are called.
	isReporting bool
	mayWrap     bool
	wrapped     error
}

func newPrinter() *printer {
	return &printer{spec: runtime.Spec{Width: -1, Precision: -1, Verb: 'v'}}
}

// A state is what a Formatter sees of a printer.
type state struct{ p *printer }

func (s state) Width() (int, bool)     { return stated(s.p.spec.Width) }
func (s state) Precision() (int, bool) { return stated(s.p.spec.Precision) }

func (s state) Write(bytes []byte) (int, error) {
	runtime.put(string(bytes))
	return len(bytes), nil
}

func (s state) Flag(flag int) bool {
	spec := &s.p.spec
	return flag == '-' && spec.Minus || flag == ' ' && spec.Space || flag == '0' && spec.Zero ||
		flag == '+' && (spec.Plus || s.p.hasNames) || flag == '#' && (spec.Sharp || s.p.isSyntax)
}

func stated(number int) (int, bool) {
	if number < 0 {
		return 0, false
	}
	return number, true
}
