// Goroutines and channels: a sieve of filters, and workers behind a select.
package main

import (
	"fmt"
	"sync"
)

func sieve(count int) int {
	numbers := make(chan int)
	go func(into chan<- int) {
		for next := 2; ; next++ {
			into <- next
		}
	}(numbers)
	prime := 0
	for range count {
		prime = <-numbers
		rest := make(chan int)
		go func(from <-chan int, prime int) {
			for next := range from {
				if next%prime != 0 {
					rest <- next
				}
			}
		}(numbers, prime)
		numbers = rest
	}
	return prime
}

func squares(count int) (sum int) {
	jobs, results := make(chan int, 16), make(chan int, 16)
	var workers sync.WaitGroup
	for range 8 {
		workers.Go(func() {
			for job := range jobs {
				results <- job * job % 1000
			}
		})
	}
	for sent, received := 0, 0; received < count; {
		open := jobs
		if sent == count {
			open = nil
		}
		select {
		case open <- sent:
			sent++
		case result := <-results:
			sum, received = sum+result, received+1
		}
	}
	close(jobs)
	workers.Wait()
	return sum
}

func main() { fmt.Println(squares(1_000_000), sieve(2000)) }
