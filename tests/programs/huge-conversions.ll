; RUN: lindworm run -O0 %s | diff - %S/huge-conversions.expected
; RUN: lindworm run -O2 %s | diff - %S/huge-conversions.expected
; RUN: lindworm compile -S %s -o %t.s && cc %t.s -lm -o %t
; RUN: %t | diff - %S/huge-conversions.expected
; Conversions between floats and integers of more than 128 bits, and to bfloat, round only once.
; NO-LLC: the runtime of GCC 12 lacks the function that llc calls to make a bfloat.

@real = private constant [4 x i8] c"%a\0A\00"
@words = private constant [13 x i8] c"%lx %lx %lx\0A\00"

declare i32 @printf(ptr, ...)

define void @to.double(i200 %number) {
  %signed = sitofp i200 %number to double
  %unsigned = uitofp i200 %number to double
  call i32 (ptr, ...) @printf(ptr @real, double %signed)
  call i32 (ptr, ...) @printf(ptr @real, double %unsigned)
  ret void
}

define void @to.integer(double %number) {
  %whole = fptosi double %number to i192
  %limbs = bitcast i192 %whole to <3 x i64>
  %low = extractelement <3 x i64> %limbs, i32 0
  %middle = extractelement <3 x i64> %limbs, i32 1
  %high = extractelement <3 x i64> %limbs, i32 2
  call i32 (ptr, ...) @printf(ptr @words, i64 %high, i64 %middle, i64 %low)
  ret void
}

define void @to.bfloat(double %number, i64 %whole) {
  %short = fptrunc double %number to bfloat
  %other = uitofp i64 %whole to bfloat
  %product = fmul bfloat %short, %other
  %back = fpext bfloat %product to double
  call i32 (ptr, ...) @printf(ptr @real, double %back)
  ret void
}

define i32 @main() {
  ; 2^190 + 2^137 lies halfway between two doubles, and one more lies above.
  call void @to.double(i200 u0x400000000000020000000000000000000000000000000000)
  call void @to.double(i200 u0x400000000000020000000000000000000000000000000001)
  call void @to.double(i200 -3)
  call void @to.integer(double 0x4958000000000000)
  call void @to.integer(double -2.5)
  call void @to.integer(double 0.75)
  ; Each operand lies just above halfway between two bfloats, by less than a float can tell.
  call void @to.bfloat(double 0x3FF0100000000001, i64 1)
  call void @to.bfloat(double 1.0, i64 u0x8080000000000001)
  ret i32 0
}
