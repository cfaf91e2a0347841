// Small structs by value, methods, interfaces and closures: bodies that attract each other.
package main

import (
	"fmt"
	"math"
)

type Vector struct{ x, y, z float64 }

func (a Vector) Plus(b Vector) Vector   { return Vector{a.x + b.x, a.y + b.y, a.z + b.z} }
func (a Vector) Times(k float64) Vector { return Vector{a.x * k, a.y * k, a.z * k} }
func (a Vector) Length() float64        { return math.Sqrt(a.x*a.x + a.y*a.y + a.z*a.z) }

type Body struct{ place, speed Vector }

type Law interface {
	Pull(distance float64) float64
}

type Softened float64

func (s Softened) Pull(distance float64) float64 {
	return 1 / (distance*distance*distance + float64(s))
}

func each(bodies []Body, visit func(*Body)) {
	for i := range bodies {
		visit(&bodies[i])
	}
}

var law Law = Softened(0.1)

func main() {
	bodies := make([]Body, 100)
	for i := range bodies {
		bodies[i].place = Vector{float64(i % 5), float64(i % 7), float64(i % 11)}
	}
	for step := 0; step < 4000; step++ {
		each(bodies, func(body *Body) {
			for _, other := range bodies {
				gap := other.place.Plus(body.place.Times(-1))
				body.speed = body.speed.Plus(gap.Times(1e-4 * law.Pull(gap.Length())))
			}
		})
		each(bodies, func(body *Body) { body.place = body.place.Plus(body.speed.Times(1e-4)) })
	}
	fmt.Printf("%.6f\n", bodies[0].place.Length())
}
