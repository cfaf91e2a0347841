; RUN: lindworm opt -passes=argpromotion -S %s | FileCheck %s --check-prefix=PROMOTE
; RUN: lindworm opt -passes=deadargelim -S %s | FileCheck %s --check-prefix=DEAD

@cell = global i32 0
@table = global ptr @taken

declare void @use(i32)
declare ptr @malloc(i64)

; What the loaded pointer leads to is now an argument's memory.
; PROMOTE: Function Attrs: memory(read, inaccessiblemem: none
; PROMOTE-NEXT: @fields(ptr %p.0.val, i32 %p.8.val)
define internal i32 @fields(ptr %p) memory(read, inaccessiblemem: none) {
  %inner = load ptr, ptr %p
  %first = load i32, ptr %inner
  %at = getelementptr i8, ptr %p, i64 8
  %second = load i32, ptr %at
  %sum = add i32 %first, %second
  ret i32 %sum
}

; PROMOTE: @changed(ptr %p)
define internal i32 @changed(ptr %p) {
  store i32 1, ptr @cell
  %value = load i32, ptr %p
  ret i32 %value
}

; PROMOTE: @may_fault(ptr %p, i1 %reads)
define internal i32 @may_fault(ptr %p, i1 %reads) {
  br i1 %reads, label %read, label %skip
read:
  %value = load i32, ptr %p
  ret i32 %value
skip:
  ret i32 0
}

; PROMOTE: @cannot_fault(i32 %p.0.val, i1 %reads)
define internal i32 @cannot_fault(ptr %p, i1 %reads) {
  br i1 %reads, label %read, label %skip
read:
  %value = load i32, ptr %p
  ret i32 %value
skip:
  ret i32 0
}

; PROMOTE: @taken(ptr %p, i32 %unused)
; DEAD: define internal i32 @taken(ptr %p, i32 %unused)
define internal i32 @taken(ptr %p, i32 %unused) {
  %value = load i32, ptr %p
  ret i32 %value
}

; The result and `%carried` only go round the cycle. No division by poison is left.
; DEAD: define internal void @cycle(i32 signext %n)
; DEAD-NOT: div
; DEAD: call void @cycle(i32 signext %less)
define internal noundef i32 @cycle(i32 zeroext %carried, i32 signext %n) {
  call void @use(i32 %n)
  %less = sub i32 %n, 1
  %next = udiv i32 100, %carried
  %rest = call i32 @cycle(i32 zeroext %next, i32 signext %less)
  ret i32 %rest
}

; DEAD: Function Attrs: allocsize(0)
; DEAD-NEXT: @allocate(i64 %size)
define internal ptr @allocate(i32 %unused, i64 %size) allocsize(1) {
  %block = call ptr @malloc(i64 %size)
  ret ptr %block
}

; DEAD-LABEL: @caller(
; DEAD: call ptr @allocate(i64 8) [ "deopt"(i32 5) ]
define ptr @caller(ptr %p, i1 %reads) {
  %slot = alloca i32
  call i32 @fields(ptr %p)
  call i32 @changed(ptr %p)
  call i32 @may_fault(ptr %p, i1 %reads)
  call i32 @cannot_fault(ptr %slot, i1 %reads)
  call i32 @taken(ptr %p, i32 0)
  call i32 @cycle(i32 zeroext 1, i32 signext 2)
  %block = call ptr @allocate(i32 0, i64 8) [ "deopt"(i32 5) ]
  ret ptr %block
}
