// String types, with their conversions, indices and ranges.
package main

import (
	"fmt"
)

type name string

func main() {
	s := "héllo, 世界"
	fmt.Println(len(s), s[1], s[:5], s[8:], s[len(s):] == "", s+"!", s < "i", s >= "héllo", name(s)[0])
	for index, code := range "a\xffé\xe4\xb8" {
		fmt.Print(index, ":", code, " ")
	}
	bytes, runes := []byte(s), []rune(s)
	bytes[0], runes[1] = 'H', 'e'
	fmt.Println(s, string(bytes), string(runes), len(runes), string(rune(len(s)-20)), string([]rune{0xd800}))
	text := ""
	for i := 0; i < 40; i++ {
		text += string(rune('a' + i%26))
	}
	fmt.Println(text, copy(bytes, "ab"), string(append(bytes[:2], "cd"...)), []byte("") == nil)
}
