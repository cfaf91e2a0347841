; RUN: lindworm run -O0 %s | diff - %S/local-copies.expected
; RUN: lindworm run -O2 %s | diff - %S/local-copies.expected
; NO-LLC: it inlines nothing, and so needs an outside definition of @unexported.
; LINK: -ldl
; Calls of what is always inlined need no library, but its address is the library's.

@line = private constant [10 x i8] c"%d %d %d\0A\00"
@name = private constant [4 x i8] c"abs\00"
@stored = global ptr @abs
declare i32 @printf(ptr, ...)
declare ptr @dlsym(ptr, ptr)

define available_externally i32 @abs(i32 %n) alwaysinline {
  %size = call i32 @llvm.abs(i32 %n, i1 false)
  ret i32 %size
}

define available_externally i32 @unexported() alwaysinline {
  ret i32 -3
}

define i32 @main() {
  %outside = call ptr @dlsym(ptr null, ptr @name)
  %in_code = icmp eq ptr %outside, @abs
  %stored = load volatile ptr, ptr @stored
  %in_data = icmp eq ptr %outside, %stored
  %first = zext i1 %in_code to i32
  %second = zext i1 %in_data to i32
  %n = call i32 @unexported()
  %size = call i32 @abs(i32 %n)
  call i32 (ptr, ...) @printf(ptr @line, i32 %first, i32 %second, i32 %size)
  ret i32 0
}
