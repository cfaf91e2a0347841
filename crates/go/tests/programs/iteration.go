// Ranges over integers and functions, and the ways out of their bodies.
package main

import (
	"fmt"
	"iter"
)

func upTo(limit int) iter.Seq[int] {
	return func(yield func(int) bool) {
		defer fmt.Print("| ")
		for next := range limit {
			if !yield(next) {
				return
			}
		}
	}
}

func search(wanted int) (first, second int) {
	defer fmt.Println("deferred first")
outer:
	for a := range upTo(5) {
		defer func() { second += 100 }()
		for b := range upTo(5) {
			switch {
			case b > a:
				continue outer
			case a*b == wanted:
				return a, b
			case a == 4:
				goto failed
			}
		}
	}
failed:
	return -1, -1
}

func stubborn(yield func() bool) {
	yield()
	yield()
}

func main() {
	fmt.Println(search(6))
	fmt.Println(search(7))
	for small := range uint8(2) {
		fmt.Printf("%T %[1]v\n", small)
	}
	next, stop := iter.Pull(upTo(9))
	fmt.Println(next())
	fmt.Println(next())
	stop()
	fmt.Println(next())
	defer func() { fmt.Println(recover()) }()
	for range stubborn {
		break
	}
}
