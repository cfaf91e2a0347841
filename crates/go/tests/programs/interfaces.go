// Interface types, comparisons, type assertions and type switches.
package main

import (
	"errors"
	"fmt"
)

type Shape interface {
	Area() float64
	fmt.Stringer
}
type Square struct{ side float64 }

func (s Square) Area() float64  { return s.side * s.side }
func (s Square) String() string { return fmt.Sprint("square ", s.side) }
func kind(value interface{}) string {
	switch v := value.(type) {
	case nil:
		return "nil"
	case int, uint:
		return fmt.Sprint("integer ", v)
	case []string:
		return v[0]
	case Shape:
		return fmt.Sprint(v.Area())
	case func() string:
		return v()
	case error:
		return v.Error()
	default:
		return fmt.Sprintf("%T", v)
	}
}
func main() {
	for _, value := range []interface{}{nil, 1, []string{"s"}, Square{2}, &Square{3}, func() string { return "f" }, errors.New("e"), 'x'} {
		fmt.Println(kind(value))
	}
	var shape Shape = Square{2}
	var anything interface{} = shape
	var none *Square
	_, isPointer := anything.(*Square)
	square, isSquare := shape.(Square)
	fmt.Println(isPointer, square, isSquare, anything == shape, shape == Square{2}, anything == 2, Shape(none) == nil, anything.(fmt.Stringer))
}
