// What waits for an object's death, and what a backtrace shows.
package main

import (
	"fmt"
	"path/filepath"
	"runtime"
	"weak"
)

type box struct{ next *box }

//go:noinline
func start(said chan string) weak.Pointer[box] {
	inner := new(box)
	outer := &box{inner}
	runtime.SetFinalizer(outer, func(*box) { said <- "outer" })
	runtime.SetFinalizer(inner, func(any) int { said <- "inner"; return 0 })
	runtime.AddCleanup(inner, func(word string) { said <- word }, "cleanup")
	runtime.AddCleanup(outer, func(word string) { said <- word }, "stopped").Stop()
	return weak.Make(outer)
}

func where(skip int) string {
	pc, file, line, _ := runtime.Caller(skip)
	return fmt.Sprint(runtime.FuncForPC(pc).Name(), " ", filepath.Base(file), ":", line)
}

func (*box) where() string { return where(1) }

func main() {
	said := make(chan string, 4)
	pointer := start(said)
	for range 3 {
		runtime.GC()
		fmt.Println(<-said, pointer.Value() == nil)
	}
	fmt.Println(where(0), where(1), new(box).where())
}
