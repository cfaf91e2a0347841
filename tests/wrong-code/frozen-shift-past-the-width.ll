; A shift by the width or more is poison. Once that is frozen it is some value, whose low byte is
; still at most 255.
; RUN: lindworm run -O0 %s | FileCheck %s --match-full-lines
; RUN: lindworm run -O2 %s | FileCheck %s --match-full-lines
; CHECK: 0

@format = constant [4 x i8] c"%d\0A\00"

declare i32 @printf(ptr, ...)

define i32 @above_the_byte(i32 %x) noinline {
  %shifted = lshr i32 %x, 33
  %frozen = freeze i32 %shifted
  %byte = trunc i32 %frozen to i8
  %wide = zext i8 %byte to i32
  %above = lshr i32 %wide, 8
  ret i32 %above
}

define i32 @main() {
  %above = call i32 @above_the_byte(i32 -1)
  call i32 (ptr, ...) @printf(ptr @format, i32 %above)
  ret i32 0
}
