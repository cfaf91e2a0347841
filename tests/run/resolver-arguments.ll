; An ifunc's resolver is told what the processor has, as AArch64's ABI asks.
; RUN: lindworm run %s; test $? = 24

@size = internal global i64 0
@answer = ifunc i32 (), ptr @resolve

define internal i32 @chosen() {
  %size = load i64, ptr @size
  %status = trunc i64 %size to i32
  ret i32 %status
}

define internal ptr @resolve(i64 %capabilities, ptr %record) {
  %size = load i64, ptr %record
  store i64 %size, ptr @size
  ret ptr @chosen
}

define i32 @main() {
  %status = call i32 @answer()
  ret i32 %status
}
