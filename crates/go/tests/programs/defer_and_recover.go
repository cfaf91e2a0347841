// Defer statements, and handling panics.
package main

import (
	"errors"
	"fmt"
)

type guard struct{ name string }

func (g guard) stop()       { fmt.Println(g.name, recover()) }
func indirect() interface{} { return recover() }
func doubled() (n int, err error) {
	defer func() {
		n *= 2
		err, _ = recover().(error)
	}()
	n = 21
	panic(errors.New("failed"))
}
func nested() {
	defer guard{"outer"}.stop()
	defer func() {
		fmt.Println("not directly:", indirect())
		defer func() { fmt.Println("inner", recover()) }()
		panic("third")
	}()
	defer panic("second")
	panic("first")
}
func deep(depth int, kept *int) {
	if depth%10 == 0 {
		defer func() { *kept += len(fmt.Sprint(depth)) }()
	}
	if depth == 0 {
		panic(kept)
	}
	deep(depth-1, kept)
}
func main() {
	for i := 0; i < 3; i++ {
		defer fmt.Println("deferred", i)
	}
	fmt.Println(doubled())
	nested()
	func() {
		var stopper interface{ stop() } = &guard{"by interface"}
		defer stopper.stop()
		panic(1)
	}()
	func() {
		bound := guard{"by value"}.stop
		defer bound()
		panic(2.5)
	}()
	defer func() { fmt.Println(*recover().(*int), recover()) }()
	deep(100, new(int))
}
