// Program execution: print, and a panic that nothing recovers.
package main

type code int

func main() {
	print("a", 1, true, "\n")
	println(-1, uint8(2), 'c', 1.5, float32(-1e10), 2+3i, "text", (*int)(nil), []int(nil), error(nil))
	println()
	defer println("deferred")
	defer func() { panic(code(3)) }()
	defer func() { panic(recover().(string) + " again") }()
	panic("first")
}
