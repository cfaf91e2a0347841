// The library's regular expressions, on made-up text.
package main

import (
	"fmt"
	"regexp"
)

func main() {
	text, state := make([]byte, 1_500_000), uint32(1)
	for index := range text {
		state = state*1664525 + 1013904223
		text[index] = "abcdefgh@. 01234"[state>>28]
	}
	for _, pattern := range []string{`\w+@\w+\.[a-h]{2,3}`, `(a|b|cd)+e[0-4]`, `(?i)FACE|BEAD`, `\b\d{3}\b`} {
		fmt.Println(len(regexp.MustCompile(pattern).FindAllIndex(text, -1)))
	}
}
