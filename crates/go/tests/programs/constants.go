// Constants, constant declarations, iota and constant expressions.
package main

import (
	"fmt"
	"math"
)

type Weekday int

const (
	Sunday Weekday = iota
	Monday
	_
	Wednesday
)
const (
	_ = 1 << (10 * iota)
	KB
	MB
	bit, mask = 1 << iota, 1<<iota - 1
	nextBit, nextMask
)
const (
	huge   = 1 << 200
	third  = 1.0 / 3
	length = len([10]int{}) + len("four")
)

func main() {
	const local, other = iota + 7, "x" + "y"
	fmt.Println(Sunday, Monday, Wednesday, KB, MB, bit, mask, nextBit, nextMask, local, other, length)
	fmt.Println(huge>>198, huge/(huge>>3), float64(huge), third*3 == 1, 0.1+0.2 == 0.3, 15/4, 15/4.0, -7/2, -7%2)
	fmt.Println(^1, ^uint8(1), -5>>1, 5&^3, 1.0<<3, float32(0.1), float64(float32(0.1)), uint64(math.MaxUint64))
	fmt.Printf("%T %T %T %T %T %T\n", 'a'+1, 'a'*1.0, 1+2i, 1<<3.0, real(3), Monday+1)
	fmt.Println(complex(1, 2)*complex(3, 4), imag(2i/(1+1i)), "a" < "b", string(rune(0x65e5)), float32(16777217.000000001))
	var shift uint = 33
	var wide int64 = 1 << shift
	var narrow = int32(1 << shift)
	fmt.Println(wide, narrow, 1<<shift == 1<<33, make([]int, 1.0<<(shift-32)))
}
