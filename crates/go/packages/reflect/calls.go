package reflect

import (
	"internal/abi"
	"runtime"
	"unsafe"
)

// It starts as the runtime's made does.
type makeFuncCtxt struct {
	fn      uintptr
	frame   *abi.Type
	handle  func(self, frame unsafe.Pointer)
	stack   *bitVector
	argLen  uintptr
	regPtrs abi.IntArgRegBitmap
}

// withHandler gives a made function the code for its type, and says where its frames go.
func withHandler(function Value, handle func(self, frame unsafe.Pointer)) Value {
	context, signature := (*makeFuncCtxt)(function.ptr), function.typ().FuncType()
	context.frame, _, _ = funcLayout(signature, nil)
	context.fn, context.handle = runtime.receiverFor(signature), handle
	return function
}

func MakeFunc(typ Type, fn func(args []Value) (results []Value)) Value {
	return withHandler(go_MakeFunc(typ, fn), func(self, frame unsafe.Pointer) {
		made := (*makeFuncImpl)(self)
		runtime.forward(made.makeFuncCtxt.fn, runtime.codeOfAny(made.fn))
		callReflect(made, frame, new(bool), new(abi.RegArgs))
	})
}

// A program that never asks for a method needs none of what binds one.
var bindMethod func(operation string, method Value) Value

func makeMethodValue(operation string, method Value) Value { return bindMethod(operation, method) }

func (v Value) Method(i int) Value {
	bindMethod = func(operation string, method Value) Value {
		return withHandler(go_makeMethodValue(operation, method), callBound)
	}
	return v.go_Method(i)
}

func callBound(self, frame unsafe.Pointer) {
	bound := (*methodValue)(self)
	_, _, code := methodReceiver("call", bound.rcvr, bound.method)
	runtime.forward(bound.fn, *(*uintptr)(code))
	callMethod(bound, frame, new(bool), new(abi.RegArgs))
}

func typesByString(spelling string) []*abi.Type { return runtime.typesNamed(spelling) }
