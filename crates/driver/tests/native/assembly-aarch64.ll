module asm ".text"
module asm ".globl twice"
module asm "twice:"
module asm "  adrp x1, hidden"
module asm "  ldr x1, [x1, :lo12:hidden]"
module asm "  add x0, x1, x0, lsl 1"
module asm "  ret"

@line = private constant [5 x i8] c"%ld\0A\00"
@main_returns_to = internal global ptr null
@hidden = global i64 100

declare i32 @printf(ptr, ...)
declare i32 @backtrace(ptr, i32)
declare i64 @twice(i64)

define internal void @show(i64 %number) {
  call i32 (ptr, ...) @printf(ptr @line, i64 %number)
  ret void
}

define i64 @calls(i64 %n) {
  %r = call i64 asm "mov x19, 0; mov x20, 0; movi d8, 0; bl $2", "={x0},0,S,~{x1},~{x19},~{x20},~{d8},~{lr}"(i64 %n, ptr @twice)
  ret i64 %r
}

define i64 @goes_to(i64 %n) {
entry:
  callbr void asm "cbz $0, ${1:l}", "r,!i"(i64 %n) to label %through [label %zero]
zero:
  ret i64 -1
through:
  ret i64 1
}

; Whether a backtrace from a template in `main` gets to the caller of `main`.
define internal i64 @sees_callers() uwtable {
  %frames = alloca [3 x ptr]
  call i32 @backtrace(ptr %frames, i32 3)
  %last = getelementptr ptr, ptr %frames, i64 2
  %found = load ptr, ptr %last
  %wanted = load ptr, ptr @main_returns_to
  %is_same = icmp eq ptr %found, %wanted
  %r = zext i1 %is_same to i64
  ret i64 %r
}

define i32 @main(i32 %count) uwtable {
  %one = zext i32 %count to i64
  %tied = call i64 asm "add $0, $0, ${2:w}, uxtw", "=r,0,r"(i64 40, i32 %count)
  call void @show(i64 %tied) ; = 41
  %literal = call i64 asm "add $0, $1, $2", "=r,r,I"(i64 %one, i64 6)
  call void @show(i64 %literal) ; = 7
  %slot = alloca i64
  call void asm "str $1, $0", "=*Q,r"(ptr elementtype(i64) %slot, i64 %tied)
  %stored = load i64, ptr %slot
  call void @show(i64 %stored) ; = 41
  %flag = call i64 asm "cmp $1, 1", "={@cceq},r,~{cc}"(i64 %one)
  call void @show(i64 %flag) ; = 1
  %root = call double asm "fsqrt ${0:d}, ${1:d}", "=w,w"(double 81.0)
  %nine = fptosi double %root to i64
  call void @show(i64 %nine) ; = 9
  %sums = call <2 x i64> asm "add $0.2d, $1.2d, $1.2d", "=w,w"(<2 x i64> <i64 3, i64 4>)
  %eight = extractelement <2 x i64> %sums, i32 1
  call void @show(i64 %eight) ; = 8
  %called = call i64 @calls(i64 4)
  call void @show(i64 %called) ; = 108
  %zero = call i64 @goes_to(i64 0)
  call void @show(i64 %zero) ; = -1
  %through = call i64 @goes_to(i64 2)
  call void @show(i64 %through) ; = 1
  call void @show(i64 %tied) ; = 41
  %caller = call ptr @llvm.returnaddress(i32 0)
  store ptr %caller, ptr @main_returns_to
  %traced = call i64 asm sideeffect "bl $1", "={x0},S,~{x1},~{x2},~{x3},~{x4},~{x5},~{x6},~{x7},~{x8},~{x9},~{x10},~{x11},~{x12},~{x13},~{x14},~{x15},~{x16},~{x17},~{lr},~{memory}"(ptr @sees_callers)
  call void @show(i64 %traced) ; = 1
  ret i32 0
}
