package main

import (
	"fmt"
	"time"
)

// The next tick is due before the last has been delivered.
func main() {
	ticker, ticks := time.NewTicker(time.Nanosecond), 0
	for range 3 {
		<-ticker.C
		ticks++
	}
	select {
	case <-ticker.C:
		ticks++
	case <-time.After(time.Hour):
	}
	fmt.Println(ticks)
}
