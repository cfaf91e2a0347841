// The library's gzip, both ways.
package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
)

func main() {
	var text, packed bytes.Buffer
	for state := uint32(1); text.Len() < 8_000_000; state = state*1664525 + 1013904223 {
		fmt.Fprintf(&text, "line %d of part %d\n", state>>20, state>>29)
	}
	writer := gzip.NewWriter(&packed)
	writer.Write(text.Bytes())
	writer.Close()
	for range 4 {
		reader, _ := gzip.NewReader(bytes.NewReader(packed.Bytes()))
		fmt.Println(io.Copy(io.Discard, reader))
	}
	fmt.Println(packed.Len())
}
