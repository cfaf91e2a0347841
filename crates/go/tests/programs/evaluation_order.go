// Order of evaluation, logical operators and assignments.
package main

import (
	"fmt"
)

func note(n int) int {
	fmt.Print(n, " ")
	return n
}
func pair() (int, string) { return note(8), "s" }
func main() {
	list := make([]int, 4)
	list[note(1)], list[note(2)] = note(3), note(4)+note(5)*note(6)
	list[note(0)] += note(7)
	var text string
	list[note(3)], text = pair()
	fmt.Println(list, text, note(0) > 0 && note(1) > 0, note(2) > 0 || note(3) > 0)
	i := 0
	i, list[i] = 1, 2
	list[0], list[0] = 3, 4
	list[2], list[3] = list[3], list[2]
	change := func() int { i += 10; return 0 }
	fmt.Println(list, i+change(), map[int]int{note(1): note(2)})
}
