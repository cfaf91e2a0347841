; An exception that the program does not catch comes back to its thrower with "end of stack", for
; a language's runtime to report. No handler of lindworm's takes it.
; RUN: lindworm run %s; test $? = 5

@exception = global [4 x i64] zeroinitializer, align 16
declare i32 @_Unwind_RaiseException(ptr)

define i32 @main() {
  %reason = call i32 @_Unwind_RaiseException(ptr @exception)
  ret i32 %reason
}
