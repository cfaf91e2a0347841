; Managed pointers in struct values, allocas, and `byval` and `sret` memory.
; EXPECT: 111625324048
%triple = type { MP, i64, MP }

define i64 @digits(i64 %before, MP %pointer) "gc-leaf-function" {
  %word = load i64, MP %pointer
  %shifted = mul i64 %before, 100
  %sum = add i64 %shifted, %word
  ret i64 %sum
}

define void @fill(ptr sret(%triple) %result) MANAGED {
  %first = call MP @allocate()
  store MP %first, ptr %result
  %second = call MP @allocate()
  %field = getelementptr %triple, ptr %result, i64 0, i32 2
  store MP %second, ptr %field
  call void @collect()
  ret void
}

define MP @last_of(ptr byval(%triple) %copy) MANAGED {
  call void @collect()
  %field = getelementptr %triple, ptr %copy, i64 0, i32 2
  %pointer = load MP, ptr %field
  ret MP %pointer
}

define void @set(ptr %slot) noinline MANAGED {
  %object = call MP @allocate()
  store MP %object, ptr %slot
  ret void
}

define i64 @run() MANAGED {
  %result = alloca %triple
  %fields = alloca %triple
  %promoted = getelementptr %triple, ptr %fields, i64 0, i32 2
  store MP null, ptr %fields
  %escaping = alloca [3 x MP]
  %bytes = alloca [24 x i8], align 8
  %copied = alloca [24 x i8], align 8
  call void @fill(ptr sret(%triple) %result)
  %whole = load %triple, ptr %result
  %first = extractvalue %triple %whole, 0
  %inside = getelementptr i64, MP %first, i64 3
  %nested = insertvalue { i8, [2 x MP] } undef, MP %inside, 1, 1
  %second = call MP @last_of(ptr byval(%triple) %result)

  %third = call MP @allocate()
  %past = getelementptr i64, MP %third, i64 1
  store MP %past, ptr %promoted
  %element = getelementptr MP, ptr %escaping, i64 1
  call void @set(ptr %element)
  %fifth = call MP @allocate()
  %word = getelementptr i8, ptr %bytes, i64 8
  store MP %fifth, ptr %word
  call void @llvm.memcpy.p0.p0.i64(ptr %copied, ptr %word, i64 16, i1 false)
  %sixth = call MP @allocate()
  %pair = insertvalue %triple %whole, MP %sixth, 2
  call void @collect()

  %p1 = extractvalue { i8, [2 x MP] } %nested, 1, 1
  %p3 = load MP, ptr %promoted
  %p4 = load MP, ptr %element
  %p5 = load MP, ptr %copied
  %p6 = extractvalue %triple %pair, 2
  %d1 = call i64 @digits(i64 0, MP %p1)
  %d2 = call i64 @digits(i64 %d1, MP %second)
  %d3 = call i64 @digits(i64 %d2, MP %p3)
  %d4 = call i64 @digits(i64 %d3, MP %p4)
  %d5 = call i64 @digits(i64 %d4, MP %p5)
  %d6 = call i64 @digits(i64 %d5, MP %p6)
  ret i64 %d6
}
