// What the collector has to keep: interior pointers, ends of slices, variables and frames.
package main

import (
	"fmt"
)

type wide struct {
	numbers [30]int
	last    *wide
}
type span struct {
	name      string
	low, high *int
}

var kept [3]span

func stretch(s span, depth int) span {
	if depth == 0 {
		return s
	}
	var onStack [4]*int
	onStack[depth%4] = s.high
	high := *s.high + 1
	result := stretch(span{s.name + ".", s.low, &high}, depth-1)
	*result.low += *onStack[depth%4]
	return result
}
func main() {
	var chain *wide
	var inside []*int
	for i := 0; i < 100; i++ {
		chain = &wide{last: chain}
		chain.numbers[29] = i
		inside = append(inside, &chain.numbers[29])
	}
	large := make([]int, 5000)
	middle, end, tail := &large[3000], large[5000:], (fmt.Sprint(chain.numbers) + "tail")[60:]
	kept[1] = stretch(span{"s", middle, inside[7]}, 10)
	*inside[98] *= 2
	fmt.Println(chain.last.numbers[29], large[3000], append(end, 1), tail, kept[1].name, *kept[1].high)
}
