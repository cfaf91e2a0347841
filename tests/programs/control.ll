; RUN: lindworm run -O0 %s | diff - %S/control.expected
; RUN: lindworm run -O2 %s | diff - %S/control.expected
; RUN: lindworm compile -S %s -o %t.s && cc %t.s -lm -o %t
; RUN: %t | diff - %S/control.expected
; RUN: %if qemu %{ lindworm compile -O2 --target aarch64-linux-gnu -S %s -o %t.s && %cross %t.s -lstdc++ -lm -o %t && %qemu %t | diff - %S/control.expected %}
; Switches of each shape, computed goto with phis, and a use that is laid out before its definition.

@number = private constant [4 x i8] c"%d\0A\00"
@handlers = internal constant [2 x ptr] [ptr blockaddress(@dispatch, %double), ptr blockaddress(@dispatch, %stop)]

declare i32 @printf(ptr, ...)

define i32 @classify(i32 %wide) {
entry:
  %key = trunc i32 %wide to i8
  switch i8 %key, label %exit [
    i8 -128, label %a  i8 -3, label %b  i8 -1, label %a  i8 0, label %b  i8 1, label %c
    i8 2, label %a  i8 4, label %b  i8 5, label %c  i8 6, label %c  i8 9, label %a  i8 127, label %c
  ]
a:
  br label %exit
b:
  br label %exit
c:
  %huge = zext i32 %wide to i128
  %raised = shl i128 %huge, 100
  switch i128 %raised, label %exit [ i128 1267650600228229401496703205376, label %a ]
exit:
  %class = phi i32 [ 0, %entry ], [ 1, %a ], [ 2, %b ], [ 3, %c ]
  ret i32 %class
}

; %stop reads the value that %double's phi had before the jump set it for another round.
define i32 @dispatch() {
entry:
  br label %double
double:
  %value = phi i32 [ 1, %entry ], [ %doubled, %double ]
  %doubled = shl i32 %value, 1
  %is.large = icmp ugt i32 %doubled, 100
  %index = zext i1 %is.large to i64
  %entry.address = getelementptr ptr, ptr @handlers, i64 %index
  %target = load ptr, ptr %entry.address
  indirectbr ptr %target, [label %double, label %stop]
stop:
  ret i32 %value
}

define i32 @backwards(i32 %x) {
entry:
  br label %define
use:
  %field = extractvalue { i32, i1 } %pair, 0
  %result = select i1 %is.small, i32 %field, i32 -1
  ret i32 %result
define:
  %pair = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %x, i32 5)
  %is.small = icmp slt i32 %x, 10
  br label %use
dead:
  %itself = add i32 %itself, 1
  br label %dead
}

define i32 @main() {
entry:
  br label %loop
loop:
  %key = phi i32 [ 0, %entry ], [ %next, %loop ]
  %hash = phi i32 [ 0, %entry ], [ %mixed, %loop ]
  %class = call i32 @classify(i32 %key)
  %scaled = mul i32 %hash, 31
  %mixed = add i32 %scaled, %class
  %next = add i32 %key, 1
  %more = icmp ult i32 %next, 600
  br i1 %more, label %loop, label %exit
exit:
  call i32 (ptr, ...) @printf(ptr @number, i32 %mixed)
  %last = call i32 @dispatch()
  call i32 (ptr, ...) @printf(ptr @number, i32 %last)
  %sum = call i32 @backwards(i32 2)
  call i32 (ptr, ...) @printf(ptr @number, i32 %sum)
  ret i32 0
}
