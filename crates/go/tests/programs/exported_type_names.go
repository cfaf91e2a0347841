// A descriptor's name says whether it is exported, in the byte ahead of its length.
package main

import (
	"fmt"
	"reflect"
	"unsafe"
)

type Open struct{}
type hidden struct{}

func main() {
	for _, value := range []any{new(Open), new(hidden), new(*Open), new(int)} {
		name := reflect.TypeOf(value).String()
		flags := *(*byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(name)), -2))
		fmt.Println(name, flags&1)
	}
}
