// The library's JSON, both ways.
package main

import (
	"encoding/json"
	"fmt"
)

type Order struct {
	ID    int                `json:"id"`
	Name  string             `json:"name"`
	Tags  []string           `json:"tags"`
	Costs map[string]float64 `json:"costs"`
}

func main() {
	orders, size := make([]Order, 2000), 0
	for index := range orders {
		name := fmt.Sprint("order \"", index, "\"")
		orders[index] = Order{index, name, []string{"new", name}, map[string]float64{"net": float64(index) / 8, "tax": 0.19}}
	}
	for range 60 {
		text, _ := json.Marshal(orders)
		orders, size = nil, size+len(text)
		json.Unmarshal(text, &orders)
	}
	fmt.Println(size, orders[1999])
}
