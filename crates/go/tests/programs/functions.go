// Function types, calls, results, variadics and function literals.
package main

import (
	"fmt"
)

func divide(a, b int) (quotient, rest int) {
	quotient, rest = a/b, a%b
	return
}
func sum(label string, values ...int) (string, int, bool) {
	total := 0
	for _, value := range values {
		total += value
	}
	return label, total, values == nil
}
func counter() (next func() int, reset func()) {
	count := 0
	return func() int { count++; return count }, func() { count = 0 }
}

type step func() step

func main() {
	fmt.Println(divide(divide(47, 6)))
	fmt.Println(sum("none"))
	fmt.Println(sum("all", []int{1, 2, 3}...))
	next, reset := counter()
	fmt.Println(next(), next())
	reset()
	var shared, own []func() int
	for i := 0; i < 3; i++ {
		copied := i
		shared, own = append(shared, func() int { return i }), append(own, func() int { return copied })
	}
	var fib func(int) int
	fib = func(n int) int {
		if n < 2 {
			return n
		}
		return fib(n-1) + fib(n-2)
	}
	var again step
	again = func() step { return again }
	f := divide
	q, _ := f(9, 2)
	fmt.Println(next(), shared[0](), own[1](), fib(15), again()()() != nil, q)
}
