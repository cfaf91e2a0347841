// If, switch, for, range, labels, break, continue, goto and fallthrough.
package main

import (
	"fmt"
)

func grade(n int) (text string) {
	switch half := n / 2; {
	case half > 2:
		text = "big "
		fallthrough
	default:
		text += "any"
	case half == 0:
		return "zero"
	}
	switch n {
	case 2, 3:
		if n == 3 {
			break
		}
		text += " two"
	case 6:
	}
	return
}
func main() {
	fmt.Println(grade(0), grade(2), grade(3), grade(6))
outer:
	for i := 0; ; i++ {
		for j := range [5]struct{}{} {
			switch {
			case j > i:
				continue outer
			case i == 3:
				break outer
			}
			fmt.Print(i, j, ";")
		}
	}
	array, n := [3]int{1, 2, 3}, 0
	for i, value := range array {
		array[2] = 10
		n += i * value
	}
	var index, last int
	for index, last = range &array {
	}
	for range "héé" {
		n++
	}
again:
	if n < 14 {
		n += 2
		goto again
	} else if n == 14 {
		fmt.Print("even")
	} else {
		fmt.Print("odd")
	}
	for n > 10 {
		n--
	}
	fmt.Println(n, index, last)
}
