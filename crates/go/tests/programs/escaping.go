// Objects that outlive their frames or rounds, each by another way.
package main

import (
	"fmt"
	"testing"
	"unsafe"
)

type node struct {
	next  *node
	value *int
}

var kept []*int

//go:noinline
func scribble(depth int) int {
	var junk [64]int
	for index := range junk {
		junk[index] = -depth
	}
	if depth > 0 {
		return scribble(depth-1) + junk[depth]
	}
	return 0
}

func same(pointer *int) *int    { return pointer }
func inside(n *node) *int       { return n.value }
func keepInside(n *node)        { kept = append(kept, n.value) }
func second(_, other *int) *int { return other }
func swap(a, b *int, n int) *int {
	if n == 0 {
		return a
	}
	return swap(b, a, n-1)
}

var ways = []func() *int{
	func() *int { n := 1; return same(&n) },
	func() *int { n := 2; return inside(&node{value: &n}) },
	func() *int { n := 3; keepInside(&node{value: &n}); return kept[0] },
	func() *int { n, m := 4, 0; return swap(&m, &n, 3) },
	func() *int { n := 5; var boxed any = node{value: &n}; return boxed.(node).value },
	func() *int { n := 6; return func() *int { return &n }() },
	func() *int { n := [2]int{0, 7}; return (*int)(unsafe.Pointer(uintptr(unsafe.Pointer(&n)) + 8)) },
	func() *int { n := 8; into := make([]*int, 1); copy(into, []*int{&n}); return into[0] },
	func() *int { n := 9; return map[int]*int{0: &n}[0] },
	func() (found *int) { defer func() { found = recover().(*int) }(); n := 10; panic(&n) },
	func() *int {
		n, c := 11, make(chan *int, 1)
		select {
		case c <- &n:
		default:
		}
		return <-c
	},
	func() *int {
		n := 12
		for _, p := range [1]*int{&n} {
			return p
		}
		return nil
	},
}

func main() {
	for _, way := range ways {
		pointer := way()
		scribble(8)
		fmt.Print(*pointer, " ")
	}
	var list *node
	for round := range 3 {
		list = &node{list, &round}
	}
	round := 0
again:
	own := round
	kept = append(kept, &own)
	if round++; round < 2 {
		goto again
	}
	fmt.Println(*list.value, *list.next.next.value, *kept[1], *kept[2])
	fmt.Println(testing.AllocsPerRun(10, func() {
		n, m := 1, 2
		defer func() { n++ }()
		round = *second(&n, inside(&node{value: &m})) + len(make([]int, 8))
	}))
}
