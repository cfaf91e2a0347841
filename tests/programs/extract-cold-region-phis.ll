; RUN: lindworm run -O0 %s | diff - %S/extract-cold-region-phis.expected
; RUN: lindworm run -O2 %s | diff - %S/extract-cold-region-phis.expected
; RUN: lindworm compile -S %s -o %t.s && cc %t.s -lm -o %t
; RUN: %t | diff - %S/extract-cold-region-phis.expected
; Outlining a cold region whose entry phi is its only result, and one with two exits feeding the
; same phi, keeps valid IR and the same values.

declare i32 @printf(ptr, ...)
@fmt = private constant [21 x i8] c"%d -> %d %d, log %u\0A\00"
@log = global i32 0, align 4

define void @note(i32 %site, i32 %v) cold noinline {
  %old = load i32, ptr @log, align 4
  %m = mul i32 %old, 31
  %s = xor i32 %site, %v
  %new = add i32 %m, %s
  store i32 %new, ptr @log, align 4
  ret void
}

define i32 @clamp(i32 %x) {
entry:
  %low = icmp slt i32 %x, 0
  br i1 %low, label %repair, label %upper
upper:
  %high = icmp sgt i32 %x, 99
  br i1 %high, label %repair, label %fine
repair:
  %limit = phi i32 [ 0, %entry ], [ 99, %upper ]
  call void @note(i32 10, i32 %x)
  call void @note(i32 11, i32 %x)
  call void @note(i32 12, i32 %x)
  call void @note(i32 13, i32 %x)
  call void @note(i32 14, i32 %x)
  call void @note(i32 15, i32 %x)
  call void @note(i32 16, i32 %x)
  call void @note(i32 17, i32 %x)
  br label %out
fine:
  br label %out
out:
  %r = phi i32 [ %limit, %repair ], [ %x, %fine ]
  ret i32 %r
}

define i32 @recover(i32 %x) {
entry:
  %scratch = alloca i32, align 4
  store i32 5, ptr %scratch, align 4
  %rare = icmp ugt i32 %x, 99
  br i1 %rare, label %slow, label %out
slow:
  call void @note(i32 20, i32 %x)
  call void @note(i32 21, i32 %x)
  call void @note(i32 22, i32 %x)
  call void @note(i32 23, i32 %x)
  call void @note(i32 24, i32 %x)
  call void @note(i32 25, i32 %x)
  call void @note(i32 26, i32 %x)
  call void @note(i32 27, i32 %x)
  %neg = icmp slt i32 %x, 0
  br i1 %neg, label %flip, label %halve
flip:
  %f = sub i32 0, %x
  store i32 1000, ptr %scratch, align 4
  call void @note(i32 30, i32 %f)
  call void @note(i32 31, i32 %f)
  call void @note(i32 32, i32 %f)
  call void @note(i32 33, i32 %f)
  call void @note(i32 34, i32 %f)
  call void @note(i32 35, i32 %f)
  call void @note(i32 36, i32 %f)
  call void @note(i32 37, i32 %f)
  br label %out
halve:
  %h = lshr i32 %x, 1
  call void @note(i32 40, i32 %h)
  call void @note(i32 41, i32 %h)
  call void @note(i32 42, i32 %h)
  call void @note(i32 43, i32 %h)
  call void @note(i32 44, i32 %h)
  call void @note(i32 45, i32 %h)
  call void @note(i32 46, i32 %h)
  call void @note(i32 47, i32 %h)
  br label %out
out:
  %r = phi i32 [ %x, %entry ], [ %f, %flip ], [ %h, %halve ]
  %extra = load i32, ptr %scratch, align 4
  %sum = add i32 %r, %extra
  ret i32 %sum
}

define void @show(i32 %x) noinline {
  %a = call i32 @clamp(i32 %x)
  %b = call i32 @recover(i32 %x)
  %l = load i32, ptr @log, align 4
  call i32 (ptr, ...) @printf(ptr @fmt, i32 %x, i32 %a, i32 %b, i32 %l)
  ret void
}

define i32 @main() {
  call void @show(i32 42)
  call void @show(i32 -8)
  call void @show(i32 250)
  ret i32 0
}
