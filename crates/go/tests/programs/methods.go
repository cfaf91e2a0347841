// Method declarations, method sets, method values and method expressions.
package main

import (
	"fmt"
)

type Counter int

func (c Counter) Get() int   { return int(c) }
func (c *Counter) Add(n int) { *c += Counter(n) }

type Getter interface{ Get() int }
type Outer struct{ Counter }
type Wrapped struct{ Getter }
type Action func(int) int

func (a Action) Get() int { return a(4) }

type Set map[int]bool

func (s Set) Get() int { return len(s) }
func main() {
	var c Counter
	get, add := c.Get, c.Add
	add(5)
	(*Counter).Add(&c, 2)
	fmt.Println(get(), c.Get(), Counter.Get(c), (*Counter).Get(&c), Getter.Get(c))
	outer := Outer{3}
	outer.Add(1)
	for _, getter := range []Getter{c, &c, outer, &outer, Wrapped{outer}, Action(func(n int) int { return n * n }), Set{1: true}} {
		_, canAdd := getter.(interface{ Add(int) })
		bound := getter.Get
		fmt.Println(bound(), canAdd)
	}
}
