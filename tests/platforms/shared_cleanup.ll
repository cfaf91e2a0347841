; RUN: lindworm compile -O2 --target x86_64-pc-windows-msvc %s -o %t.o

; Landing pads as the passes may leave them: they share a loop, with an `invoke`, with the function itself.

@format = private constant [7 x i8] c"%d %d\0A\00"

declare i32 @__CxxFrameHandler3(...)
declare i32 @printf(ptr, ...)
declare i32 @step(i32)
declare void @exit(i32)

define void @work(i32 %first) personality ptr @__CxxFrameHandler3 {
entry:
  %a = invoke i32 @step(i32 %first) to label %second unwind label %pad
second:
  %b = invoke i32 @step(i32 %a) to label %loop unwind label %other_pad
pad:
  %way = phi i32 [ 100, %entry ], [ %count, %loop ]
  %caught = landingpad i32 cleanup
  br label %loop
other_pad:
  %also = landingpad i32 cleanup
  br label %loop
loop:
  %count = phi i32 [ %b, %second ], [ %way, %pad ], [ %a, %other_pad ], [ %next, %more ]
  %rounds = phi i32 [ 0, %second ], [ 10, %pad ], [ 20, %other_pad ], [ %again, %more ]
  %raised = add i32 %count, 5
  %next = invoke i32 @step(i32 %raised) to label %more unwind label %pad
more:
  %again = add i32 %rounds, 1
  %is_done = icmp sgt i32 %next, 110
  br i1 %is_done, label %done, label %loop
done:
  call i32 (ptr, ...) @printf(ptr @format, i32 %next, i32 %rounds)
  call void @exit(i32 0)
  unreachable
}
