// Struct types, embedding, selectors, pointers and composite literals.
package main

import (
	"fmt"
)

type Point struct{ X, Y int }
type Named struct {
	*Point
	Label string `json:"label"`
}
type Shape struct {
	Named
	X       float64
	corners [2]Point
	_       int
}
type List struct {
	next  *List
	value int
}

func (p *Point) Move(by int) { p.X += by }
func widen(s Shape) Shape {
	s.corners[1].Y++
	return s
}
func main() {
	s := Shape{Named: Named{&Point{1, 2}, "n"}, X: 1.5}
	s.Move(3)
	s.Y++
	fmt.Println(s.X, s.Named.X, s.Y, widen(s).corners, s.corners, s == widen(s), s == s)
	var list *List
	for i := 0; i < 50; i++ {
		list = &List{list, i}
	}
	inner := &list.next.value
	indirect := &inner
	**indirect *= 2
	p := Point{1, 2}
	p = Point{p.Y, p.X}
	fmt.Println(list.next.value, p, *new(Point), struct{}{}, Point(struct{ X, Y int }{5, 6}))
	fmt.Println(*[]*Point{{1, 2}}[0], map[Point][]Point{{1, 2}: {{3, 4}}}, []string{2: "c", 0: "a", "b"})
}
