; The program gets the signals' actions and the closed files of lindworm's parent.
; RUN: lindworm run %s | grep 'pipe 0, fault 0, input 0'
; RUN: (trap '' PIPE; lindworm run %s <&-) | grep 'pipe 1, fault 0, input -1'

@line = private constant [31 x i8] c"pipe %ld, fault %ld, input %d\0A\00"
declare ptr @signal(i32, ptr)
declare i32 @fcntl(i32, i32, ...)
declare i32 @printf(ptr, ...)

define i32 @main() {
  %pipe = call ptr @signal(i32 13, ptr null)
  %fault = call ptr @signal(i32 11, ptr null)
  %flags = call i32 (i32, i32, ...) @fcntl(i32 0, i32 1)
  call i32 (ptr, ...) @printf(ptr @line, ptr %pipe, ptr %fault, i32 %flags)
  ret i32 0
}
