// Package initialization.
package main

import (
	"fmt"
)

var (
	a    = note("a", c+b)
	b    = next()
	c    = next()
	d    = note("d", 3)
	_    = note("blank", 0)
	e, f = two()
	g    = reader{}.read()
	h    = note("h", 8)
)

type reader struct{}

func (reader) read() int { return h }
func note(name string, value int) int {
	fmt.Println(name, value)
	return value
}
func next() int {
	d++
	return d
}
func two() (int, int) { return a, b }
func init()           { note("first init", e) }
func init()           { note("second init", f) }
func main()           { fmt.Println(a, b, c, d, g) }
