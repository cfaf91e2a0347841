; RUN: lindworm compile -O0 -S %s -o %t.s && cc %t.s -o %t && %t | diff - %S/own-personality.expected
; RUN: lindworm compile -O2 -S %s -o %t.s && cc %t.s -o %t && %t | diff - %S/own-personality.expected
; A personality that we do not know is asked about a frame without landing pads too.

@format = private constant [4 x i8] c"%d\0A\00"
@visits = internal global i32 0
@exception = internal global [32 x i8] zeroinitializer, align 16
declare i32 @printf(ptr, ...)
declare i32 @_Unwind_RaiseException(ptr)

define internal i32 @counting() {
  store volatile i32 1, ptr @visits
  ; _URC_CONTINUE_UNWIND
  ret i32 8
}

define i32 @main() personality ptr @counting {
  call i32 @_Unwind_RaiseException(ptr @exception)
  %visits = load volatile i32, ptr @visits
  call i32 (ptr, ...) @printf(ptr @format, i32 %visits)
  ret i32 0
}
