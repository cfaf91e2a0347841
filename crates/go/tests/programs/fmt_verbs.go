// The package fmt, on its verbs, flags and mistakes.
package main

import (
	"fmt"
	"math"
)

func show(formats []string, values ...interface{}) {
	for _, value := range values {
		for _, format := range formats {
			fmt.Printf(format+"|", value)
		}
		fmt.Println()
	}
}
func main() {
	show([]string{"%d", "%5d", "%-5d", "%05d", "%+d", "% d", "%.3d", "%8.3d", "%.0d", "%x", "%#X", "%#08x", "%o", "%#o", "%O", "%b", "%c", "%q", "%+q", "%U", "%#U"},
		0, 65, -42, '世', uint64(math.MaxUint64))
	show([]string{"%v", "%f", "%.2f", "%8.3f", "%-8.1f", "%08.2f", "%+.0f", "%e", "%.2E", "%g", "%.3g", "%G", "%#g", "%#.0f", "%x", "%.1x", "%b", "%6.2v"},
		0.0, 2.5, -1234.5678, 1e-5, 1e6, 100000.0, float32(3.14), math.Inf(1), math.NaN(), 1+2i)
	show([]string{"%s", "%6s", "%-6s", "%06s", "%.2s", "%q", "%+q", "%#q", "%x", "% X", "%#x", "%t"}, "", "héy", "a\n\x00\xff\u00a0", []byte("ab"), []string{"a"}, true)
	for _, format := range []string{"%d", "%d %d %d", "%[2]d %[1]d", "%*d", "%-*d|", "%.*d", "%[3]d", "%!", "100%%", "%", "%z %w"} {
		fmt.Println(fmt.Sprintf(format, 4, 7))
	}
}
