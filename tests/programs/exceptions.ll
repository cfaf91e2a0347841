; RUN: lindworm run -O0 --load libstdc++.so.6 %s | diff - %S/exceptions.expected
; RUN: lindworm run -O2 --load libstdc++.so.6 %s | diff - %S/exceptions.expected
; RUN: lindworm compile -S %s -o %t.s && cc %t.s -lstdc++ -lm -o %t
; RUN: %t | diff - %S/exceptions.expected
; RUN: %if qemu %{ lindworm compile -O2 --target aarch64-linux-gnu -S %s -o %t.s && %cross %t.s -lstdc++ -lm -o %t && %qemu %t | diff - %S/exceptions.expected %}
; C++ exceptions reach the right clause, run cleanups on the way, and leave values intact:
; those that live across the invoke, those that phis bring, and stack arguments.
; LINK: -lstdc++

@_ZTIi = external constant ptr
@_ZTId = external constant ptr
@line = private constant [10 x i8] c"%s %d %d\0A\00"
@cleanup = private constant [8 x i8] c"cleanup\00"
@caught = private constant [7 x i8] c"caught\00"
@other = private constant [6 x i8] c"other\00"
@returned = private constant [9 x i8] c"returned\00"

declare i32 @printf(ptr, ...)
declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()
declare i32 @__gxx_personality_v0(...)

define i32 @throw(i32 %kind, i32, i32, i32, i32, i32, i32, i32 %value) {
  %quiet = icmp eq i32 %kind, 0
  br i1 %quiet, label %return, label %raise
raise:
  %exception = call ptr @__cxa_allocate_exception(i64 8)
  store i32 %value, ptr %exception
  %is.int = icmp eq i32 %kind, 1
  %type = select i1 %is.int, ptr @_ZTIi, ptr @_ZTId
  call void @__cxa_throw(ptr %exception, ptr %type, ptr null)
  unreachable
return:
  ret i32 %value
}

define i32 @middle(i32 %kind) personality ptr @__gxx_personality_v0 {
  %kept = mul i32 %kind, 11
  %value = add i32 %kind, 40
  %result = invoke i32 @throw(i32 %kind, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 %value)
      to label %done unwind label %pad
pad:
  %brought = phi i32 [ %value, %0 ]
  %both = landingpad { ptr, i32 } cleanup
  call i32 (ptr, ...) @printf(ptr @line, ptr @cleanup, i32 %kept, i32 %brought)
  resume { ptr, i32 } %both
done:
  %same = phi i32 [ %result, %0 ]
  ret i32 %same
}

define i32 @main() personality ptr @__gxx_personality_v0 {
entry:
  br label %loop
loop:
  %kind = phi i32 [ 0, %entry ], [ %next, %show ]
  %result = invoke i32 @middle(i32 %kind) to label %show unwind label %pad
pad:
  %both = landingpad { ptr, i32 } catch ptr @_ZTIi catch ptr null
  %exception = extractvalue { ptr, i32 } %both, 0
  %selector = extractvalue { ptr, i32 } %both, 1
  %object = call ptr @__cxa_begin_catch(ptr %exception)
  %thrown = load i32, ptr %object
  call void @__cxa_end_catch()
  %int = call i32 @llvm.eh.typeid.for.p0(ptr @_ZTIi)
  %is.int = icmp eq i32 %selector, %int
  %clause = select i1 %is.int, ptr @caught, ptr @other
  br label %show
show:
  %what = phi ptr [ @returned, %loop ], [ %clause, %pad ]
  %value = phi i32 [ %result, %loop ], [ %thrown, %pad ]
  call i32 (ptr, ...) @printf(ptr @line, ptr %what, i32 %kind, i32 %value)
  %next = add i32 %kind, 1
  %more = icmp ult i32 %next, 3
  br i1 %more, label %loop, label %exit
exit:
  ret i32 0
}
