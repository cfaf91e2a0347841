// Maps and strings: counts made-up words, and pairs of them.
package main

import (
	"fmt"
	"strconv"
	"strings"
)

func main() {
	words, pairs, state, previous := map[string]int{}, map[int]int{}, uint32(1), 0
	for round := 0; round < 300; round++ {
		var text strings.Builder
		for i := 0; i < 10000; i++ {
			state = state*1664525 + 1013904223
			text.WriteString("w" + strconv.Itoa(int(state>>18)) + " ")
		}
		for _, word := range strings.Split(text.String(), " ") {
			words[word]++
			pairs[previous<<8|len(word)]++
			previous = words[word]
		}
	}
	fmt.Printf("%d words, %d pairs, %d of w7\n", len(words), len(pairs), words["w7"])
}
