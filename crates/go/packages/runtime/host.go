// Package runtime is what generated code and the library's packages stand on.
//
// A function without a body is the compiler's own, or else in src/runtime. A rawPointer is any
// managed pointer, and a stackPointer an address in the caller's frame.
package runtime

// The compiler supplies these.

func program()
func typeOf(value interface{}) *Type
func dataOf(value interface{}) rawPointer
func makeInterface(t *Type, data rawPointer) interface{}
func offset(base rawPointer, bytes int) rawPointer
func codeOf(function func()) uintptr
func stringAt(first rawPointer, length int) string
func move(to, from rawPointer, size int)

// The process.

//lindworm:leaf
func exit(status int)

//lindworm:leaf
func argumentCount() int

//lindworm:leaf
func argument(index int) string

//lindworm:leaf
func environment(name string) (string, bool)

//lindworm:leaf
func readFile(file int, buffer []byte) int

//lindworm:leaf
func unwinding() (exception, stop uintptr)

//lindworm:noreturn
func _Unwind_ForcedUnwind(exception, stop, argument uintptr)

// Memory. An address is good only for showing and sorting.

func allocate(size, layout int) rawPointer
func makeArray(count, size, layout int) rawPointer
func growSlice(first rawPointer, length, capacity, wanted, size, layout int) (rawPointer, int)

//lindworm:leaf
func addressOf(pointer rawPointer) uintptr

// Strings.

func concatenate(left, right string) string
func stringOfRune(code int64) string
func stringOfBytes(bytes []byte) string
func stringOfRunes(runes []rune) string
func bytesOfString(text string) []byte
func runesOfString(text string) []rune

//lindworm:leaf
func compareStrings(left, right string) int

//lindworm:leaf
func equalBytes(left, right rawPointer, length int) bool

//lindworm:leaf
func decodeRune(text string, index int) (code rune, next int)

//lindworm:leaf
func changeCase(code rune, isUpper bool) rune

// Maps. Each is given the map's type.

func makeMap() rawPointer
func mapInsert(t *Type, table rawPointer, key stackPointer) (value rawPointer)

//lindworm:leaf
func mapFind(t *Type, table rawPointer, key stackPointer) (valueOrNil rawPointer)

//lindworm:leaf
func mapDelete(t *Type, table rawPointer, key stackPointer)

//lindworm:leaf
func unhashable(t *Type, key stackPointer) *Type

//lindworm:leaf
func compare(t *Type, left, right rawPointer) (isEqual bool, uncomparable *Type)

// Text is put in one buffer. What follows a mark is then padded, taken or written to a file.

// A Spec is a verb of fmt's. A width or precision that is not given is negative.
type Spec struct {
	Width, Precision                int
	Verb                            rune
	Plus, Minus, Sharp, Space, Zero bool
}

func take(mark int) string

//lindworm:leaf
func mark() int

//lindworm:leaf
func put(text string)

//lindworm:leaf
func pad(spec *Spec, mark int)

//lindworm:leaf
func flush(file, mark int) (countOrNegative int)

//lindworm:leaf
func printInteger(value int64, isSigned bool)

//lindworm:leaf
func printFloat(value float64)

//lindworm:leaf
func formatInteger(spec *Spec, value uint64, isSigned bool)

//lindworm:leaf
func formatString(spec *Spec, text string)

//lindworm:leaf
func formatFloat(spec *Spec, value float64, bits int)

//lindworm:leaf
func plainFloat(value float64, verb byte, precision, bits int)

//lindworm:leaf
func parseFloat(text string, bits int) (float64, bool)
