// Run-time panics, and their messages.
package main

import (
	"fmt"
)

func try(work func()) {
	defer func() { fmt.Println(recover().(error)) }()
	work()
}
func main() {
	var (
		list, array, text    = make([]int, 2, 3), [2]int{}, "ab"
		five, negative, zero = 5, -1, 0
		pointer              *struct{ a, b int }
		table                map[interface{}]int
		function             func()
		stringer             fmt.Stringer
		anything             interface{} = list
	)
	try(func() { _ = list[five] })
	try(func() { array[negative] = 1 })
	try(func() { _ = text[five] })
	try(func() { _ = list[:five] })
	try(func() { _ = text[:five] })
	try(func() { _ = list[five:] })
	try(func() { _ = list[negative:] })
	try(func() { _ = array[:1:five] })
	try(func() { _ = list[:five:3] })
	try(func() { _ = (*[3]int)(list) })
	try(func() { _ = five / zero })
	try(func() { _ = five << negative })
	try(func() { pointer.b = 1 })
	try(func() { list[0], pointer.b = 6, 7 })
	fmt.Println(list)
	try(func() { function() })
	try(func() { _ = stringer.String() })
	try(func() { table[1] = 1 })
	try(func() { _ = map[interface{}]int{}[anything] })
	try(func() { _ = anything == anything })
	try(func() { _ = anything.(string) })
	try(func() { _ = anything.(error) })
	try(func() { _ = stringer.(error) })
	try(func() { _ = make([]int, negative) })
	try(func() { _ = make([]int, five, zero) })
}
