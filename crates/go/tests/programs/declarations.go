// Declarations and scope: types, aliases, variables and the blank identifier.
package main

import (
	"fmt"
)

func (Early) Before(Early, [size]int) {}

type Early int

type (
	Tree    struct{ children Forest }
	Forest  []Tree
	Alias   = Tree
	Copy    Tree
	Visitor interface{ Visit(Node) }
	Node    interface{ Visitor }
)

func (a Alias) Size() int { return len(a.children) }

var table [size]Forest

const size = 2

func main() {
	x := 1
	{
		x, y := x+1, 3
		x, z := x*y, 0
		fmt.Println(x, z)
	}
	if x := "inner"; x != "" {
		type local struct{ next *local }
		fmt.Printf("%s %T\n", x, local{})
	}
	var (
		len, true = 5, "shadow"
		_, ok     = map[int]int{}[0]
		zero      struct {
			f func()
			s []int
			e error
		}
	)
	fmt.Printf("%v %v %v %v %v %T %T %v\n", x, len, true, ok, zero, Alias{}, Copy{}, Alias{table[1]}.Size())
}
