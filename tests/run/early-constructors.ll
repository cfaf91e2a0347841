; Each list of constructors and destructors runs in the order that a linker gives it.
; RUN: lindworm run %s | FileCheck %s
; RUN: lindworm compile %s -o %t.o && cc %t.o -o %t && %t | FileCheck %s
; CHECK: {{^}}123456{{$}}

declare i32 @putchar(i32)

define internal void @print1() {
  call i32 @putchar(i32 49)
  ret void
}

define internal void @print2() {
  call i32 @putchar(i32 50)
  ret void
}

define internal void @print3() {
  call i32 @putchar(i32 51)
  ret void
}

define internal void @print4() {
  call i32 @putchar(i32 52)
  ret void
}

define internal void @print5() {
  call i32 @putchar(i32 53)
  ret void
}

define internal void @print6() {
  call i32 @putchar(i32 54)
  ret void
}

@older = global [2 x ptr] [ptr @print4, ptr @print3], section ".ctors", align 8
@urgent = global ptr @print2, section ".ctors.65434"
@earliest = global ptr @print1, section ".preinit_array"
@last = global [2 x ptr] [ptr @print5, ptr @print6], section ".dtors", align 8

define i32 @main() {
  ret i32 0
}
