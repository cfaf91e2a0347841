// Loops over slices: a sieve, a product of matrices, and a sort.
package main

import "fmt"

func sieve(limit int) (count int) {
	composite := make([]bool, limit)
	for n := 2; n < limit; n++ {
		if !composite[n] {
			count++
			for multiple := 2 * n; multiple < limit; multiple += n {
				composite[multiple] = true
			}
		}
	}
	return count
}

func trace(size int) (sum float64) {
	a, product := make([][]float64, size), make([][]float64, size)
	for i := range a {
		a[i], product[i] = make([]float64, size), make([]float64, size)
		for j := range a[i] {
			a[i][j] = float64((i + 2*j) % 7)
		}
	}
	for i := range a {
		for k := range a {
			for j := range a {
				product[i][j] += a[i][k] * a[k][j]
			}
		}
		sum += product[i][i]
	}
	return sum
}

func sort(list []uint32) {
	for len(list) > 1 {
		pivot, low, high := list[len(list)/2], 0, len(list)-1
		for low <= high {
			for list[low] < pivot {
				low++
			}
			for list[high] > pivot {
				high--
			}
			if low <= high {
				list[low], list[high] = list[high], list[low]
				low, high = low+1, high-1
			}
		}
		sort(list[:high+1])
		list = list[low:]
	}
}

func main() {
	list, state := make([]uint32, 2000000), uint32(1)
	for i := range list {
		state = state*1664525 + 1013904223
		list[i] = state
	}
	sort(list)
	fmt.Println(sieve(20000000), trace(500), list[len(list)/2])
}
