; Three intrinsics of AVX-512, as Intel's manual defines them.

define <16 x i32> @avx512.pslli.d.512(<16 x i32> %a, i32 %count) #0 {
  %first = insertelement <16 x i32> poison, i32 %count, i32 0
  %all = shufflevector <16 x i32> %first, <16 x i32> poison, <16 x i32> zeroinitializer
  %r = shl <16 x i32> %a, %all
  ret <16 x i32> %r
}

define <16 x i32> @avx512.vpdpbusd.512(<16 x i32> %start, <64 x i8> %a, <64 x i8> %b) #0 {
entry:
  %unsigned = zext <64 x i8> %a to <64 x i32>
  %signed = sext <64 x i8> %b to <64 x i32>
  %products = mul <64 x i32> %unsigned, %signed
  br label %loop
loop:
  %byte = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sums = phi <16 x i32> [ %start, %entry ], [ %r, %loop ]
  %lane = udiv i32 %byte, 4
  %product = extractelement <64 x i32> %products, i32 %byte
  %old = extractelement <16 x i32> %sums, i32 %lane
  %new = add i32 %old, %product
  %r = insertelement <16 x i32> %sums, i32 %new, i32 %lane
  %next = add i32 %byte, 1
  %is_last = icmp eq i32 %next, 64
  br i1 %is_last, label %end, label %loop
end:
  ret <16 x i32> %r
}

define <8 x i64> @avx512.pternlog.q.512(<8 x i64> %a, <8 x i64> %b, <8 x i64> %c, i32 %table) #0 {
  %a.bits = bitcast <8 x i64> %a to <512 x i1>
  %b.bits = bitcast <8 x i64> %b to <512 x i1>
  %c.bits = bitcast <8 x i64> %c to <512 x i1>
  %fours = select <512 x i1> %a.bits, <512 x i8> splat (i8 4), <512 x i8> zeroinitializer
  %twos = select <512 x i1> %b.bits, <512 x i8> splat (i8 2), <512 x i8> zeroinitializer
  %ones = zext <512 x i1> %c.bits to <512 x i8>
  %upper = or <512 x i8> %fours, %twos
  %positions = or <512 x i8> %upper, %ones
  %byte = trunc i32 %table to i8
  %first = insertelement <512 x i8> poison, i8 %byte, i32 0
  %tables = shufflevector <512 x i8> %first, <512 x i8> poison, <512 x i32> zeroinitializer
  %shifted = lshr <512 x i8> %tables, %positions
  %bits = trunc <512 x i8> %shifted to <512 x i1>
  %r = bitcast <512 x i1> %bits to <8 x i64>
  ret <8 x i64> %r
}
