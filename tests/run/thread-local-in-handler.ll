; A thread's first use of a thread-local allocates nothing, so a signal handler may make it.
; RUN: lindworm run %s

%usage = type [10 x i64]
@ticks = thread_local global [999 x i32] zeroinitializer
declare void @mallinfo2(ptr sret(%usage))
declare ptr @signal(i32, ptr)
declare i32 @raise(i32)

define void @on_signal(i32 %number) {
  store volatile i32 %number, ptr @ticks
  ret void
}

define i64 @bytes_in_use() {
  %usage = alloca %usage
  call void @mallinfo2(ptr sret(%usage) %usage)
  %field = getelementptr i64, ptr %usage, i64 7
  %bytes = load i64, ptr %field
  ret i64 %bytes
}

define i32 @read_ticks() {
  %ticks = load volatile i32, ptr @ticks
  ret i32 %ticks
}

define i32 @main() {
  call ptr @signal(i32 10, ptr @on_signal)
  %before = call i64 @bytes_in_use()
  call i32 @raise(i32 10)
  %after = call i64 @bytes_in_use()
  %ticks = call i32 @read_ticks()
  %is_same = icmp eq i64 %before, %after
  %missing = sub i32 10, %ticks
  %status = select i1 %is_same, i32 %missing, i32 1
  ret i32 %status
}
