// The real reflect, on our descriptors and thunks.
package main

import (
	"encoding/json"
	"fmt"
	"reflect"
)

type Wide struct {
	Name  string  `json:"name"`
	Parts [5]*int `json:"-"`
	Ratio float32
}

func (w Wide) Scaled(by int8, more ...float32) (Wide, bool, string) {
	w.Ratio = w.Ratio*float32(by) + more[1]
	return w, true, w.Name + "!"
}

type Stopper struct{ *Wide }

func (Stopper) Stop() { fmt.Println("stopped", recover()) }

func main() {
	wide := Wide{Name: "wide", Ratio: 1.5}
	arguments := []reflect.Value{reflect.ValueOf(int8(2)), reflect.ValueOf(float32(0)), reflect.ValueOf(float32(0.25))}
	for _, receiver := range []any{wide, &wide, Stopper{&wide}} {
		results := reflect.ValueOf(receiver).MethodByName("Scaled").Call(arguments)
		fmt.Println(results[0], results[1], results[2])
	}
	bound := reflect.ValueOf(wide).Method(0).Interface().(func(int8, ...float32) (Wide, bool, string))
	fmt.Println(bound(4, 0, 1))

	var swap func(Wide, complex64) (complex64, Wide)
	made := reflect.MakeFunc(reflect.TypeOf(swap), func(in []reflect.Value) []reflect.Value { return []reflect.Value{in[1], in[0]} })
	reflect.ValueOf(&swap).Elem().Set(made)
	fmt.Println(swap(wide, 2i))
	fmt.Println(made.Call([]reflect.Value{reflect.ValueOf(wide), reflect.ValueOf(complex64(1))})[0])

	record := reflect.StructOf([]reflect.StructField{{Name: "Table", Type: reflect.MapOf(reflect.TypeFor[string](), reflect.TypeFor[[]*Wide]())}})
	value := reflect.New(record).Interface()
	fmt.Println(json.Unmarshal([]byte(`{"Table": {"b": [{"name": "x"}], "a": null}}`), value))
	text, _ := json.Marshal(value)
	fmt.Println(string(text), reflect.SliceOf(reflect.TypeFor[int]()) == reflect.TypeOf([]int{}))

	defer reflect.ValueOf(Stopper{}).MethodByName("Stop").Interface().(func())()
	panic("through reflect")
}
