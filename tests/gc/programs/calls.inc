; Stack arguments, indirect and variadic callees, invokes, a dynamic frame, and frames of the host.
; EXPECT: 82
@callee = global ptr @many
declare i32 @__gcc_personality_v0(...)

define i64 @many(MP %a, i64, i64, i64, i64, i64, i64, i64, MP %b, MP %c) MANAGED {
  call void @collect()
  %x = load i64, MP %a
  %y = load i64, MP %b
  %z = load i64, MP %c
  %xy = add i64 %x, %y
  %sum = add i64 %xy, %z
  ret i64 %sum
}

define double @variadic(i32, ...) MANAGED {
  %list = alloca [4 x i64]
  call void @llvm.va_start(ptr %list)
  call void @collect()
  %number = va_arg ptr %list, double
  ret double %number
}

define i64 @inner() MANAGED {
  %object = call MP @allocate()
  call void @collect()
  %word = load i64, MP %object
  ret i64 %word
}

define i64 @run() MANAGED personality ptr @__gcc_personality_v0 {
entry:
  %a = call MP @allocate()
  %b = call MP @allocate()
  %size = load i64, MP %b
  %room = alloca i64, i64 %size
  %callee = load volatile ptr, ptr @callee
  %forty = invoke i64 %callee(MP %a, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, MP %b, MP %b)
      to label %next unwind label %pad
next:
  store volatile i64 %forty, ptr %room
  %twenty_five = invoke i64 @call_back(ptr @inner) [ "deopt"(i32 7, i64 %forty, MP %a) ]
      to label %last unwind label %pad
last:
  %nine = call double (i32, ...) @variadic(i32 0, double 9.0)
  %whole = fptosi double %nine to i64
  %eight = load i64, MP %a
  %kept = load volatile i64, ptr %room
  %s1 = add i64 %kept, %twenty_five
  %s2 = add i64 %s1, %whole
  %s3 = add i64 %s2, %eight
  ret i64 %s3
pad:
  %exception = landingpad { ptr, i32 } cleanup
  store i64 0, MP %a
  resume { ptr, i32 } %exception
}
