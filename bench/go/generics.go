// Generics: a heap with a comparison, and a chain of iterators.
package main

import (
	"cmp"
	"fmt"
	"iter"
)

type Heap[T any] struct {
	items []T
	less  func(a, b T) bool
}

func (h *Heap[T]) Push(item T) {
	h.items = append(h.items, item)
	for at := len(h.items) - 1; at > 0 && h.less(h.items[at], h.items[(at-1)/2]); at = (at - 1) / 2 {
		h.items[at], h.items[(at-1)/2] = h.items[(at-1)/2], h.items[at]
	}
}

func (h *Heap[T]) Pop() T {
	least, last := h.items[0], len(h.items)-1
	h.items[0], h.items = h.items[last], h.items[:last]
	for at, child := 0, 1; child < last; at, child = child, 2*child+1 {
		if child+1 < last && h.less(h.items[child+1], h.items[child]) {
			child++
		}
		if !h.less(h.items[child], h.items[at]) {
			break
		}
		h.items[at], h.items[child] = h.items[child], h.items[at]
	}
	return least
}

func Map[A, B any](values iter.Seq[A], change func(A) B) iter.Seq[B] {
	return func(yield func(B) bool) {
		for value := range values {
			if !yield(change(value)) {
				return
			}
		}
	}
}

func Median[T cmp.Ordered](values iter.Seq[T]) (median T) {
	heap := Heap[T]{less: cmp.Less[T]}
	for value := range values {
		heap.Push(value)
	}
	for range len(heap.items) / 2 {
		median = heap.Pop()
	}
	return median
}

func random(yield func(uint32) bool) {
	for count, state := 0, uint32(1); count < 1_500_000 && yield(state); count++ {
		state = state*1664525 + 1013904223
	}
}

func main() {
	fmt.Println(Median(random), Median(Map(random, func(n uint32) float64 { return float64(n) / 7 })))
}
