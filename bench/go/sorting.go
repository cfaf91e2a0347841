// The library's three ways to sort.
package main

import (
	"fmt"
	"slices"
	"sort"
	"strconv"
)

func main() {
	numbers, words, state := make([]int, 1_500_000), make([]string, 400_000), uint32(1)
	for index := range numbers {
		state = state*1664525 + 1013904223
		numbers[index] = int(state)
	}
	for index := range words {
		words[index] = strconv.Itoa(numbers[index])
	}
	others := slices.Clone(numbers)
	slices.Sort(numbers)
	sort.Slice(others, func(a, b int) bool { return others[a] > others[b] })
	sort.Sort(sort.StringSlice(words))
	fmt.Println(numbers[7], others[7], words[7])
}
