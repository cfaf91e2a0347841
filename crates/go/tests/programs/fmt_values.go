// The package fmt, on each kind of value.
package main

import (
	"errors"
	"fmt"
)

type Color int

func (c Color) String() string { return [...]string{"red", "green"}[c] }

type Failure struct{ code int }

func (f *Failure) Error() string { return fmt.Sprint("failure ", f.code) }

type Inner struct {
	Shown, hidden Color
}
type Outer struct {
	Inner
	List  []uint8
	Table map[string]*int
	Any   interface{}
	Err   error
	Call  func(int, ...string) (bool, error)
}
type Custom struct{}

func (Custom) Format(state fmt.State, verb rune) {
	width, ok := state.Width()
	fmt.Fprint(state, string(verb), ok && width == 6, state.Flag('+'))
}

type Source struct{}

func (Source) GoString() string { return "source" }
func main() {
	values := []interface{}{
		nil, true, -3, uint8(200), 2.5, float32(0.1), 1e21, 1e-7, 123456789.0, 1 - 2i, "a\"b", Color(1), Color(5),
		[]Color{0, 1}, [2]bool{}, []byte("hi"), []int(nil), map[int]int(nil), (*Inner)(nil), (*Failure)(nil), &Failure{2},
		Inner{1, 1}, &Inner{}, &[]int{1}, Outer{List: []byte{1}, Any: Inner{}, Table: map[string]*int{"k": nil}},
		map[string]int{"b": 1, "a": 2, "c": 0}, map[Inner]float64{{1, 0}: 1, {0, 1}: 2, {0, 0}: 3}, map[float64]int{2: 0, -1: 0},
		[]interface{}{nil, 1, "s", []error{nil}}, struct {
			A int "tag"
		}{1}, errors.New("plain"), Custom{}, Source{},
	}
	for _, value := range values {
		fmt.Printf("%v | %+v | %#v | %T | %6v | %s | %d\n", value, value, value, value, value, value, value)
	}
	fmt.Print("a", 1, 2, "b", "c", 3.5, nil, Color(0), "\n")
	fmt.Println(fmt.Sprint(), fmt.Sprintln(1, "x"), fmt.Sprintf("%T", new(interface {
		M()
		n() int
	})))
}
