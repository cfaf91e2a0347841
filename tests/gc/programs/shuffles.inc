; EXPECT: 181038260243
define i64 @digits(i64 %before, MP %pointer) "gc-leaf-function" {
  %word = load i64, MP %pointer
  %shifted = mul i64 %before, 100
  %sum = add i64 %shifted, %word
  ret i64 %sum
}

define <2 x MP> @two_objects() MANAGED {
  %a = call MP @allocate()
  %half = insertelement <2 x MP> poison, MP %a, i32 0
  %b = call MP @allocate()
  %both = insertelement <2 x MP> %half, MP %b, i32 1
  ret <2 x MP> %both
}

define i64 @run() MANAGED {
entry:
  ; A shuffle of two derived vectors: 16 + 2 and 8 + 2 once the lanes have changed places.
  %first = call <2 x MP> @two_objects()
  %second = call <2 x MP> @two_objects()
  %near = getelementptr i64, <2 x MP> %first, i64 2
  %far = getelementptr i64, <2 x MP> %second, <2 x i64> <i64 2, i64 6>
  %mixed = shufflevector <2 x MP> %near, <2 x MP> %far, <4 x i32> <i32 1, i32 0, i32 3, i32 2>
  call void @collect()
  %m0 = extractelement <4 x MP> %mixed, i32 0
  %m1 = extractelement <4 x MP> %mixed, i32 1
  call void @collect()
  %d1 = call i64 @digits(i64 0, MP %m0)
  %d2 = call i64 @digits(i64 %d1, MP %m1)

  ; A shrinking shuffle of one vector, with a lane that is left open: 32 + 6 and 24 + 2.
  %narrow = shufflevector <4 x MP> %mixed, <4 x MP> poison, <3 x i32> <i32 2, i32 poison, i32 3>
  call void @collect()
  %n0 = extractelement <3 x MP> %narrow, i32 0
  %n2 = extractelement <3 x MP> %narrow, i32 2
  %d3 = call i64 @digits(i64 %d2, MP %n0)
  %d4 = call i64 @digits(i64 %d3, MP %n2)
  %third = call <2 x MP> @two_objects()
  br label %loop

  ; A shuffle that feeds its own phi: after three trips, 40 + 3 is in the second lane.
loop:
  %trip = phi i64 [ 0, %entry ], [ %next, %loop ]
  %cursors = phi <2 x MP> [ %third, %entry ], [ %swapped, %loop ]
  %stepped = getelementptr i64, <2 x MP> %cursors, i64 1
  call void @collect()
  %swapped = shufflevector <2 x MP> %stepped, <2 x MP> poison, <2 x i32> <i32 1, i32 0>
  %next = add i64 %trip, 1
  %again = icmp ult i64 %next, 3
  br i1 %again, label %loop, label %done

done:
  call void @collect()
  %last = extractelement <2 x MP> %swapped, i32 1
  %scaled = mul i64 %d4, 100
  %d5 = add i64 %scaled, 2
  %d6 = call i64 @digits(i64 %d5, MP %last)
  ret i64 %d6
}
