; RUN: lindworm run -O0 %s | diff - %S/frames.expected
; RUN: lindworm run -O2 %s | diff - %S/frames.expected
; RUN: lindworm compile -S %s -o %t.s && cc %t.s -lm -o %t
; RUN: %t | diff - %S/frames.expected
; Dynamic and over-aligned allocas, stack probes, the stack protector, setjmp, and huge aggregates.

@line = private constant [8 x i8] c"%s %ld\0A\00"
@aligned = private constant [11 x i8] c"misaligned\00"
@dynamic = private constant [8 x i8] c"dynamic\00"
@probed = private constant [7 x i8] c"probed\00"
@jumped = private constant [7 x i8] c"jumped\00"
@large = private constant [6 x i8] c"large\00"

declare i32 @printf(ptr, ...)
declare i32 @_setjmp(ptr) returns_twice
declare void @longjmp(ptr, i32)

define void @show(ptr %name, i64 %value) {
  call i32 (ptr, ...) @printf(ptr @line, ptr %name, i64 %value)
  ret void
}

define i64 @low.bits(ptr %pointer, i64 %mask) noinline {
  %address = ptrtoint ptr %pointer to i64
  %low = and i64 %address, %mask
  ret i64 %low
}

define i64 @by.value(ptr byval([4 x i64]) align 64 %copy) {
  %low = call i64 @low.bits(ptr %copy, i64 63)
  ret i64 %low
}

define void @alignment(i64 %count) {
  %fixed = alloca [4 x i64], align 4096
  %grown = alloca i8, i64 %count, align 256
  %a = call i64 @low.bits(ptr %fixed, i64 4095)
  %b = call i64 @low.bits(ptr %grown, i64 255)
  %c = call i64 @by.value(ptr byval([4 x i64]) align 64 %fixed)
  %ab = or i64 %a, %b
  %all = or i64 %ab, %c
  call void @show(ptr @aligned, i64 %all)
  ret void
}

define i64 @eighth(i64, i64, i64, i64, i64, i64, i64, i64 %last) noinline {
  ret i64 %last
}

; Stack arguments must not land on the newest alloca, and restoring must give the room back.
define void @growing() sspstrong {
entry:
  br label %loop
loop:
  %round = phi i64 [ 1, %entry ], [ %next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %total, %loop ]
  %saved = call ptr @llvm.stacksave.p0()
  %room = alloca i64, i32 100000
  store volatile i64 %round, ptr %room
  %one = call i64 @eighth(i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 -1, i64 1)
  %kept = load volatile i64, ptr %room
  call void @llvm.stackrestore.p0(ptr %saved)
  %total = add i64 %sum, %kept
  %next = add i64 %round, %one
  %more = icmp ule i64 %next, 1000
  br i1 %more, label %loop, label %exit
exit:
  call void @show(ptr @dynamic, i64 %total)
  ret void
}

define void @probes(i64 %count) "probe-stack"="inline-asm" {
  %fixed = alloca [100000 x i8]
  %grown = alloca i8, i64 %count
  store volatile i8 3, ptr %fixed
  store volatile i8 4, ptr %grown
  %a = load volatile i8, ptr %fixed
  %b = load volatile i8, ptr %grown
  %sum = add i8 %a, %b
  %wide = zext i8 %sum to i64
  call void @show(ptr @probed, i64 %wide)
  ret void
}

; %before is dead on the path to longjmp, yet its slot must survive for the second return.
define void @jump(i64 %seed) {
  %buffer = alloca [512 x i8], align 16
  %before = mul i64 %seed, 3
  %second = call i32 @_setjmp(ptr %buffer) returns_twice
  %is.first = icmp eq i32 %second, 0
  br i1 %is.first, label %first, label %again
first:
  %other = call i64 @low.bits(ptr null, i64 %seed)
  call void @show(ptr @jumped, i64 %other)
  call void @show(ptr @jumped, i64 %other)
  call void @longjmp(ptr %buffer, i32 1)
  unreachable
again:
  call void @show(ptr @jumped, i64 %before)
  ret void
}

define { [40 x i64], i8 } @patched({ [40 x i64], i8 } %old) {
  %new = insertvalue { [40 x i64], i8 } %old, i64 77, 0, 39
  ret { [40 x i64], i8 } %new
}

define void @aggregates() {
  %slot = alloca { [40 x i64], i8 }
  store { [40 x i64], i8 } { [40 x i64] zeroinitializer, i8 5 }, ptr %slot
  %old = load { [40 x i64], i8 }, ptr %slot
  store { [40 x i64], i8 } zeroinitializer, ptr %slot
  %new = call { [40 x i64], i8 } @patched({ [40 x i64], i8 } %old)
  %array = extractvalue { [40 x i64], i8 } %new, 0
  %last = extractvalue [40 x i64] %array, 39
  %tag = extractvalue { [40 x i64], i8 } %new, 1
  %wide = zext i8 %tag to i64
  %sum = add i64 %last, %wide
  call void @show(ptr @large, i64 %sum)
  ret void
}

define i32 @main() {
  call void @alignment(i64 33)
  call void @growing()
  call void @probes(i64 50000)
  call void @jump(i64 14)
  call void @aggregates()
  ret i32 0
}
