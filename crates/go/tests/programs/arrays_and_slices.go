// Array and slice types, slice expressions, append and copy.
package main

import (
	"fmt"
)

func changed(a [3]int) [3]int {
	a[0] = 9
	return a
}
func lastOf(a [5000]*int) ([5000]*int, int) {
	a[0] = a[4999]
	return a, *a[0]
}
// Go would start a local slice on the stack, with another capacity.
var grown []int32

func main() {
	a := [...]int{1, 2, 3}
	b, p := a, &a
	p[1] = 5
	fmt.Println(a, b, changed(a), a, a == b, len(p), p[1:], [2][2]string{{"a"}, {1: "b"}}, [0]int{})
	a, b = b, a
	s := a[:2]
	s = append(s, 7)
	t := append(s, 8, 9)
	t[0] = 0
	fmt.Println(a, b, s, t, cap(t), cap(s[1:2:2]), s[3:], copy(t[1:], t), t, *(*[2]int)(t))
	for i := int32(0); i < 2000; i++ {
		if len(grown) == cap(grown) {
			fmt.Print(cap(grown), " ")
		}
		grown = append(grown, i)
	}
	grid := make([][]byte, 2, 5)
	grid[1] = make([]byte, 3)
	fmt.Println(grid, grid[0] == nil, cap(grid), append([]string(nil), "x"), append(t[:1], t[3:]...))
	var many [5000]*int
	many[4999] = &t[1]
	other, last := lastOf(many)
	fmt.Println(many[0] == nil, other[0] == &t[1], last, other == many)
}
