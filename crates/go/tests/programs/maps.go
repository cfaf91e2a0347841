// Map types, with each kind of key.
package main

import (
	"fmt"
	"math"
)

type key struct {
	name string
	id   [2]int8
}

func main() {
	var none map[string]int
	counts := map[string]int{"b": 2, "a": 1}
	counts["c"]++
	counts["a"] += 10
	delete(counts, "b")
	delete(none, "b")
	value, ok := counts["b"]
	fmt.Println(counts, len(counts), value, ok, none["x"], len(none), none == nil)
	squares, sum := make(map[int]int, 10), 0
	for i := 0; i < 300; i++ {
		squares[i] = i * i
	}
	for k, v := range squares {
		if sum += v; k%3 != 0 {
			delete(squares, k)
		}
	}
	squares[1000] = 1
	fmt.Println(sum, len(squares), squares[297], squares[298])
	pointers, byPointer := []*int{}, map[interface{}]int{}
	for i := 0; i < 20; i++ {
		pointers = append(pointers, new(int))
		byPointer[pointers[i]] = i
	}
	byPointer[key{"k", [2]int8{1, 2}}], byPointer[nil] = 30, 31
	fmt.Println(byPointer[pointers[7]], byPointer[key{"k", [2]int8{1, 2}}], byPointer[nil], byPointer[7])
	floats := map[float64]bool{0: true}
	floats[math.NaN()], floats[math.NaN()] = true, true
	lists := map[bool][]string{}
	lists[true] = append(lists[true], "x")
	fmt.Println(len(floats), floats[math.Copysign(0, -1)], lists, map[key][3]int{{name: "z"}: {1}}[key{}])
}
