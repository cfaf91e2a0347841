// Channels, select, preemption, Goexit, timers and a deadlock.
package main

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

func fibonacci(n int) int {
	if n < 2 {
		return n
	}
	return fibonacci(n-1) + fibonacci(n-2)
}

// passAlong counts what arrives while both sides also wait for one ticker.
func passAlong(count int) (total int) {
	ticker, values := time.NewTicker(20*time.Microsecond), make(chan int)
	defer ticker.Stop()
	go func() {
		defer close(values)
		for sent := 0; sent < count; {
			select {
			case values <- 1:
				sent++
			case <-ticker.C:
			}
		}
	}()
	for {
		select {
		case value, isOpen := <-values:
			if total += value; !isOpen {
				return total
			}
		case <-ticker.C:
		}
	}
}

func main() {
	// A timer interrupts a loop before any go statement has run.
	var hasFired atomic.Bool
	time.AfterFunc(time.Millisecond, func() { hasFired.Store(true) })
	for !hasFired.Load() {
	}
	fmt.Println(passAlong(50000))

	// Neither of these ever blocks.
	var hasStarted atomic.Int32
	go func() {
		hasStarted.Add(1)
		for hasStarted.Load() >= 0 {
		}
	}()
	for hasStarted.Load() == 0 {
	}
	hasStarted.Store(-1)

	source := make(chan *[3]int)
	last := source
	for range 50 {
		from, to := last, make(chan *[3]int, 1)
		go func() {
			defer close(to)
			for next := range from {
				to <- &[3]int{next[0] + 1}
			}
		}()
		last = to
	}
	source <- new([3]int)
	close(source)
	fmt.Println(*<-last, <-last == nil)

	counts, left, right := [2]int{}, make(chan int, 1), make(chan int, 1)
	for range 200 {
		select {
		case left <- 0:
			counts[<-left]++
		case right <- 1:
			counts[<-right]++
		}
	}
	fmt.Println(counts[0] > 50, counts[1] > 50)

	var group sync.WaitGroup
	var lock sync.Mutex
	total := 0
	for index := range 20 {
		group.Go(func() {
			lock.Lock()
			defer lock.Unlock()
			runtime.Gosched()
			total += fibonacci(index)
			defer func() { recover() }()
			runtime.Goexit()
		})
	}
	group.Wait()
	fmt.Println(total)

	timer := time.NewTimer(time.Hour)
	select {
	case <-timer.C:
	case <-time.After(time.Millisecond):
		fmt.Println(timer.Stop(), timer.Stop())
	}
	<-left
}
