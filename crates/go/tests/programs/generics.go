// Type parameters: inference, constraints, aliases, methods and the names of instances.
package main

import (
	"cmp"
	"fmt"
	"slices"
	"unsafe"
)

type Number interface{ ~int | ~int8 | ~float32 }

func Sum[S ~[]E, E Number](list S) (sum E) {
	for _, next := range list {
		sum += next * 100 / 3
	}
	return
}

func Map[A, B any](list []A, change func(A) B) (changed []B) {
	for _, next := range list {
		changed = append(changed, change(next))
	}
	return
}

func Identity[T any](value T) T { return value }

type Tree[K cmp.Ordered] struct {
	left, right *Tree[K]
	key         K
}

func (t *Tree[K]) Add(key K) *Tree[K] {
	switch {
	case t == nil:
		return &Tree[K]{key: key}
	case key < t.key:
		t.left = t.left.Add(key)
	default:
		t.right = t.right.Add(key)
	}
	return t
}

func (t *Tree[_]) String() string {
	if t == nil {
		return "."
	}
	return fmt.Sprint("(", t.left, " ", t.key, " ", t.right, ")")
}

type Set[T comparable] = map[T]struct{}

type Counter int

func (c *Counter) Set(value int) { *c = Counter(value) }

func Make[T any, P interface {
	*T
	Set(int)
}](value int) (made T) {
	P(&made).Set(value)
	return
}

// The two cases are the same in one instance, and the first counts.
func Kind[T any](value any) string {
	switch value.(type) {
	case T:
		return "T"
	case int:
		return "int"
	}
	return "other"
}

func Local[T any]() any {
	type pair struct{ first, second T }
	return [2]any{pair{}, unsafe.Sizeof(pair{})}
}

func Middle[T string | []byte](text T) (byte, T) { return text[1], text[1:2] }

func main() {
	fmt.Println(Sum([]int{1, 2}), Sum([]int8{1, 2}), Sum([]float32{1, 2}))
	fmt.Println(Map([]int{1, 2}, Identity), Identity(2.5), Identity('a'), max(1, 2.5))
	var tree *Tree[string]
	fmt.Printf("%v %[1]T %T\n", tree.Add("b").Add("a").Add("c"), Set[Counter]{})
	fmt.Println(Make[Counter](7), Kind[int](1), Kind[string](1), Kind[error](fmt.Errorf("")))
	fmt.Printf("%#v\n", Local[int16]())
	fmt.Println(Middle("abc"))
	fmt.Println(Middle([]byte("abc")))
	words := []string{"b", "c", "a"}
	slices.SortFunc(words, cmp.Compare)
	fmt.Println(words, *new(42), min("b", "a"))
}
