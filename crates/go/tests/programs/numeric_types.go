// Numeric types, arithmetic operators, and overflow.
package main

import (
	"fmt"
	"math"
)

func main() {
	var small int8 = -128
	var octet uint8 = 200
	minusOne, seven, far := int8(-1), 7, 70
	fmt.Println(small/minusOne, small%minusOne, -small, small-1, octet+100, octet*2, ^octet, octet>>1, small>>1)
	fmt.Println(seven/-2, -seven/2, -seven%3, seven&5, seven|8, seven^2, seven&^2, seven<<far, -seven>>far, octet>>far, +seven)
	var wide uint64 = math.MaxUint64
	fmt.Println(wide/3, wide%10, wide+1, wide > 1, uint16(wide), uintptr(seven))
	zero, tenth := 0.0, float32(0.1)
	fmt.Println(1/zero, -1/zero, zero/zero, -zero, tenth*3, float64(tenth)*3, zero/zero == zero/zero)
	a, b := complex(1, 2), complex64(3-4i)
	fmt.Println(a+a, a-1, a*complex128(b), a/complex128(b), -b, b*b, real(b), imag(a), a == 1+2i, a/complex(zero, 0))
	seven <<= 2
	seven %= 5
	seven--
	tenth++
	fmt.Println(seven, tenth)
}
