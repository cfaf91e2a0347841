// Lexical elements: identifiers and each kind of literal.
package main

import (
	"fmt"
)

func main() {
	größe, _x9 := 1, 2 /* a comment */
	fmt.Println(größe, _x9, 42, 4_2, 0600, 0o17, 0o17, 0xBad_Face, 0b101, 0)
	fmt.Println(0., 72.40, 072.40, 1.e+0, 6.67428e-11, 1e6, .25, 1_5., 0x1p-2, 0x1.Fp+0, 0x.8p-0)
	fmt.Println(0i, 123i, 0o123i, 0xabci, 2.71828i, 1e3i, 0x1p-2i)
	fmt.Println('a', 'ä', '本', '\t', '\000', '\377', '\x07', '\u12e4', '\U00101234', '\'')
	fmt.Printf("%q %q %q %q\n", "\a\b\f\n\r\t\v\\\"", "\xff\u00FF", "\346\227\245", `a\n
"b"`)
}
