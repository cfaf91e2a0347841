package abi

// With no registers, reflect keeps all arguments and results in one frame.
const (
	IntArgRegs   = 0
	FloatArgRegs = 0
)

// What is hashed by its address must not be on a stack that moves, and none does.
func EscapeNonString[T any](T) {}
