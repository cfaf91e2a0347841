// The least that uses fmt.
package main

import "fmt"

func main() { fmt.Println("hello, world") }
