// Conversions between numbers, and between types of one structure.
package main

import (
	"fmt"
)

type Celsius float64
type Bytes []byte
type Flag bool

func main() {
	v, f, big := uint16(0x10f0), -2.9, 1e19
	fmt.Println(uint32(int8(v)), int(f), int8(f), uint64(big), float32(big), float64(uint64(big)), Celsius(f)*2)
	c := complex(f, 1)
	var flag Flag = v > 3
	fmt.Println(complex64(c), string(Bytes{'h', 'i'}), Bytes("hi"), flag, bool(flag), (*int)(nil) == nil, []int(nil) == nil, interface{}(1.5))
}
