"""Modules that each load one kind of pass. They are compiled, and never run.

A shape yields the lines of a module whose text is linear in `n`.
"""

from collections.abc import Callable, Iterator
from itertools import chain

Lines = Iterator[str]

DECLARATIONS = """\
declare i64 @opaque(i64)
declare void @escape(ptr)
declare void @fail(i64) cold noreturn
declare i32 @personality(...)
declare ptr addrspace(1) @allocate(ptr addrspace(1))"""
RUN = "define i64 @run(i64 %x, ptr %p) {\nentry:"
MANAGED = 'define ptr addrspace(1) @run(ptr addrspace(1) %v0, i64 %x) gc "statepoint-example" {\nentry:'


def diamond(k: int, inside: str = "") -> Lines:
    yield f"%c{k} = icmp eq i64 %x, {k}\nbr i1 %c{k}, label %then{k}, label %join{k}"
    yield f"then{k}:\ncall i64 @opaque(i64 {k})\n{inside}\nbr label %join{k}\njoin{k}:"


def long_lived_variables(n: int) -> Lines:
    """Each is set in one branch, and read after all of them."""
    yield RUN
    yield from (f"%a{k} = alloca i64\nstore i64 0, ptr %a{k}" for k in range(n))
    for k in range(n):
        yield from diamond(k, f"store i64 %x, ptr %a{k}")
    yield from (f"%l{k} = load i64, ptr %a{k}\nstore volatile i64 %l{k}, ptr %p" for k in range(n))
    yield "ret i64 0\n}"


def wide_phis(n: int) -> Lines:
    """Many phis in a block that 24 edges enter."""
    ways = range(24)
    yield RUN + "\nswitch i64 %x, label %way0 ["
    yield from (f"i64 {way}, label %way{way}" for way in ways[1:])
    yield "]"
    yield from (f"way{way}:\n%r{way} = call i64 @opaque(i64 {way})\nbr label %join" for way in ways)
    yield "join:"
    for k in range(n // 4):
        entries = (f"[{f'%r{way}' if way % 2 else k}, %way{way}]" for way in ways)
        yield f"%v{k} = phi i64 " + ", ".join(entries)
    yield from (f"store volatile i64 %v{k}, ptr %p" for k in range(n // 4))
    yield "ret i64 0\n}"


def parameters(n: int) -> Lines:
    yield "define internal void @wide(" + ", ".join(f"ptr %p{k}" for k in range(n)) + ") noinline {"
    yield from (f"store i64 {k}, ptr %p{k}" for k in range(0, n, 2))
    yield "ret void\n}\n" + RUN
    yield "call void @wide(" + ", ".join(["ptr %p"] * n) + ")\nret i64 0\n}"


def address_chain(n: int) -> Lines:
    yield RUN + "\n%p0 = alloca i8, i64 %x"
    for k in range(n):
        yield f"%p{k + 1} = getelementptr i8, ptr %p{k}, i64 {'%x' if k % 64 == 0 else 1}"
        yield f"store i8 0, ptr %p{k + 1}"
    yield "call void @escape(ptr %p0)\nret i64 0\n}"


def select_chain(n: int) -> Lines:
    yield RUN + "\n%p0 = alloca i64"
    for k in range(n):
        yield f"%c{k} = icmp eq i64 %x, {k}\n%p{k + 1} = select i1 %c{k}, ptr %p, ptr %p{k}"
        yield f"store i64 {k}, ptr %p{k + 1}"
    yield "ret i64 0\n}"


def sum_chain(n: int) -> Lines:
    yield RUN + "\n%v0 = add i64 %x, 1"
    for k in range(n):
        yield f"%l{k} = load volatile i64, ptr %p\n%v{k + 1} = add i64 %v{k}, %l{k}"
    yield f"ret i64 %v{n}\n}}"


def invokes(n: int) -> Lines:
    """All unwind to one landing pad."""
    yield "define i64 @run(i64 %v0) personality ptr @personality {\nb0:"
    for k in range(n):
        yield f"%v{k + 1} = invoke i64 @opaque(i64 %v{k}) to label %b{k + 1} unwind label %pad\nb{k + 1}:"
    yield f"ret i64 %v{n}\npad:\n%last = phi i64 " + ", ".join(f"[%v{k}, %b{k}]" for k in range(n))
    yield "%caught = landingpad { ptr, i32 } catch ptr null\nret i64 %last\n}"


def fields(n: int) -> Lines:
    """One stack slot that is used in `n` places."""
    yield RUN + f"\n%whole = alloca [{n} x i64]"
    for k in range(n):
        yield f"%f{k} = getelementptr i64, ptr %whole, i64 {k}\nstore i64 %x, ptr %f{k}"
    yield from (f"%l{k} = load i64, ptr %f{k}\nstore volatile i64 %l{k}, ptr %p" for k in range(n))
    yield "ret i64 0\n}"


def members(n: int) -> Lines:
    """An array that is built as a value, one member at a time."""
    yield RUN + f"\n%v0 = load [{n} x i64], ptr %p"
    yield from (f"%v{k + 1} = insertvalue [{n} x i64] %v{k}, i64 %x, {k}" for k in range(n))
    yield f"store [{n} x i64] %v{n}, ptr %p\nret i64 0\n}}"


def copy_chain(n: int) -> Lines:
    yield RUN
    yield from (f"%a{k} = alloca [4 x i64]" for k in range(n + 1))
    yield "call void @escape(ptr %a0)"
    yield from (f"call void @llvm.memcpy(ptr %a{k + 1}, ptr %a{k}, i64 32, i1 false)" for k in range(n))
    yield f"call void @escape(ptr %a{n})\nret i64 0\n}}"


def loop_row(n: int) -> Lines:
    """Small loops, one after another."""
    yield RUN + "\nbr label %before0\nbefore0:"
    for k in range(n // 2):
        yield f"br label %test{k}\ntest{k}:\n%i{k} = phi i32 [0, %before{k}], [%next{k}, %body{k}]"
        yield f"%wide{k} = sext i32 %i{k} to i64\n%more{k} = icmp slt i64 %wide{k}, {'%x' if k % 2 else 3}"
        yield f"br i1 %more{k}, label %body{k}, label %before{k + 1}\nbody{k}:"
        yield f"%at{k} = getelementptr i32, ptr %p, i64 %wide{k}\nstore i32 %i{k}, ptr %at{k}"
        yield f"%next{k} = add nsw i32 %i{k}, 1\nbr label %test{k}\nbefore{k + 1}:"
    yield "ret i64 0\n}"


def inlined_calls(n: int) -> Lines:
    """One block of calls, each of which brings branches and a stack slot."""
    yield "define internal i64 @small(i64 %x) alwaysinline {\nentry:\n%slot = alloca i64"
    yield from diamond(0, "call void @escape(ptr %slot)")
    yield "ret i64 %x\n}\n" + RUN
    yield from (f"%l{k} = load volatile i64, ptr %p\ncall i64 @small(i64 %l{k})" for k in range(n))
    yield "ret i64 0\n}"


def twins(n: int) -> Lines:
    """Two equal chains of calls, in which each merge allows the next."""
    for side in "ab":
        for k in range(n):
            callee = f"@{side}{k - 1}" if k else "@opaque"
            yield f"define internal i64 @{side}{k}(i64 %x) noinline {{"
            yield f"%y = call i64 {callee}(i64 %x)\n%z = mul i64 %y, %x\nret i64 %z\n}}"
    yield RUN + f"\n%a = call i64 @a{n - 1}(i64 %x)\n%b = call i64 @b{n - 1}(i64 %a)\nret i64 %b\n}}"


def cold_exits(n: int) -> Lines:
    yield RUN
    for k in range(n):
        yield f"%l{k} = load volatile i64, ptr %p\n%c{k} = icmp eq i64 %l{k}, 0"
        yield f"br i1 %c{k}, label %cold{k}, label %warm{k}\ncold{k}:"
        yield from (f"call i64 @opaque(i64 {number})" for number in range(4))
        yield f"call void @fail(i64 %x)\nunreachable\nwarm{k}:"
    yield "ret i64 0\n}"


def repeated_tests(n: int) -> Lines:
    """Each branch asks what the last one did."""
    yield RUN + "\n%c0 = icmp eq i64 %x, 0"
    for k in range(n):
        yield f"br i1 %c{k}, label %yes{k}, label %no{k}"
        yield f"yes{k}:\ncall i64 @opaque(i64 1)\nbr label %join{k}"
        yield f"no{k}:\ncall i64 @opaque(i64 2)\nbr label %join{k}"
        yield f"join{k}:\n%c{k + 1} = phi i1 [true, %yes{k}], [false, %no{k}]"
    yield "ret i64 0\n}"


def short_branches(n: int) -> Lines:
    """Each becomes a select, and then joins the block before."""
    yield RUN + "\n%v0 = add i64 %x, 1\nbr label %join0\njoin0:"
    for k in range(n):
        yield f"%c{k} = icmp ult i64 %v{k}, %x\nbr i1 %c{k}, label %then{k}, label %join{k + 1}"
        yield f"then{k}:\n%w{k} = xor i64 %v{k}, {k}\nbr label %join{k + 1}"
        yield f"join{k + 1}:\n%v{k + 1} = phi i64 [%v{k}, %join{k}], [%w{k}, %then{k}]"
    yield f"ret i64 %v{n}\n}}"


def falling_cases(n: int) -> Lines:
    """A switch whose empty cases each fall through to the next."""
    yield RUN + f"\nswitch i64 %x, label %case{4 * n} ["
    yield from (f"i64 {k}, label %case{k}" for k in range(4 * n))
    yield "]"
    yield from (f"case{k}:\nbr label %case{k + 1}" for k in range(4 * n - 1))
    yield f"case{4 * n - 1}:\nret i64 1\ncase{4 * n}:\nret i64 0\n}}"


def early_exits(n: int) -> Lines:
    """A loop with `n` ways out, which all meet."""
    yield RUN + "\nbr label %b0\nb0:"
    for k in range(n):
        yield f"%l{k} = load volatile i64, ptr %p\n%c{k} = icmp eq i64 %l{k}, %x"
        yield f"br i1 %c{k}, label %exit, label %b{k + 1}\nb{k + 1}:"
    yield "br label %b0\nexit:\n%r = phi i64 " + ", ".join(f"[%l{k}, %b{k}]" for k in range(n))
    yield "ret i64 %r\n}"


def global_chain(n: int) -> Lines:
    yield "@g0 = internal constant ptr null"
    yield from (f"@g{k + 1} = internal constant ptr @g{k}" for k in range(n))
    yield RUN + f"\n%v{n} = getelementptr i8, ptr @g{n}, i64 0"
    yield from (f"%v{k} = load ptr, ptr %v{k + 1}" for k in reversed(range(n)))
    yield "call void @escape(ptr %v0)\nret i64 0\n}"


def safepoints(n: int) -> Lines:
    """Managed pointers that each live across a few calls."""
    yield MANAGED
    for k in range(n):
        yield f"%inner{k} = getelementptr i8, ptr addrspace(1) %v{k}, i64 %x"
        yield f"%v{k + 1} = call ptr addrspace(1) @allocate(ptr addrspace(1) %v0)"
        yield f"store ptr addrspace(1) %v{k + 1}, ptr addrspace(1) %inner{k}"
    yield f"ret ptr addrspace(1) %v{n}\n}}"


def derived_phis(n: int) -> Lines:
    """A chain of phis of inner pointers, which each need a base."""
    yield MANAGED + "\nbr label %join0\njoin0:"
    for k in range(n):
        yield f"%c{k} = icmp eq i64 %x, {k}\nbr i1 %c{k}, label %then{k}, label %join{k + 1}\nthen{k}:"
        yield f"%new{k} = call ptr addrspace(1) @allocate(ptr addrspace(1) %v{k})"
        yield f"%inner{k} = getelementptr i8, ptr addrspace(1) %new{k}, i64 8\nbr label %join{k + 1}"
        yield f"join{k + 1}:\n%v{k + 1} = phi ptr addrspace(1) [%v{k}, %join{k}], [%inner{k}, %then{k}]"
    yield f"ret ptr addrspace(1) %v{n}\n}}"


def counted_loop(body: Lines, phis: str = "") -> Lines:
    yield RUN + "\nbr label %loop\nloop:\n%i = phi i64 [0, %entry], [%next, %loop]\n" + phis
    yield "%at = getelementptr inbounds i32, ptr %p, i64 %i\n%v0 = load i32, ptr %at"
    yield from body
    yield "%next = add nuw i64 %i, 1\n%more = icmp ult i64 %next, %x\nbr i1 %more, label %loop, label %exit\nexit:"


def long_loop(n: int) -> Lines:
    """One chain of arithmetic on each element."""
    steps = (f"%m{k} = mul i32 %v{k}, %v0\n%v{k + 1} = xor i32 %m{k}, {k}" for k in range(n))
    yield from counted_loop(chain(steps, [f"store i32 %v{n}, ptr %at"]))
    yield "ret i64 0\n}"


def loop_accesses(n: int) -> Lines:
    """Each round writes `n` places that may overlap."""
    def store(k: int) -> str:
        place = f"%o{k} = mul i64 %x, {k + 1}\n%a{k} = getelementptr inbounds i32, ptr %at, i64 %o{k}"
        return f"{place}\nstore i32 %v0, ptr %a{k}"

    yield from counted_loop(map(store, range(n)))
    yield "ret i64 0\n}"


def reductions(n: int) -> Lines:
    phis = "\n".join(f"%s{k} = phi i32 [0, %entry], [%t{k}, %loop]" for k in range(n))
    yield from counted_loop((f"%w{k} = xor i32 %v0, {k}\n%t{k} = add i32 %s{k}, %w{k}" for k in range(n)), phis)
    yield from (f"store volatile i32 %t{k}, ptr %p" for k in range(n))
    yield "ret i64 0\n}"


def neighbours(n: int) -> Lines:
    """The same work on each of `n` elements in a row, all loaded before any is stored."""
    yield RUN
    yield from (f"%a{k} = getelementptr inbounds i32, ptr %p, i64 {k}\n%l{k} = load i32, ptr %a{k}" for k in range(n))
    yield from (f"%m{k} = mul i32 %l{k}, %l{k}\nstore i32 %m{k}, ptr %a{k}" for k in range(n))
    yield "ret i64 0\n}"


def suspend(k: int) -> str:
    ways = f"[i8 0, label %resumed{k} i8 1, label %cleanup]"
    return f"%s{k} = call i8 @llvm.coro.suspend(token none, i1 false)\nswitch i8 %s{k}, label %end {ways}\nresumed{k}:"


def coroutine(body: Lines) -> Lines:
    yield "define ptr @run(i64 %v0, ptr %p) presplitcoroutine {"
    yield "%id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)"
    yield "%frame = call ptr @llvm.coro.begin(token %id, ptr %p)"
    yield from body
    yield "br label %cleanup\ncleanup:\nbr label %end\nend:"
    yield "call void @llvm.coro.end(ptr %frame, i1 false, token none)\nret ptr %frame\n}"


def suspensions(n: int) -> Lines:
    """Each value lives across one of them."""
    return coroutine(f"%v{k + 1} = call i64 @opaque(i64 %v{k})\n{suspend(k)}" for k in range(n))


def suspended_slots(n: int) -> Lines:
    """All live across one suspension, with a value each."""
    before = (f"%a{k} = alloca i64\ncall void @escape(ptr %a{k})\n%w{k} = call i64 @opaque(i64 0)" for k in range(n))
    after = (f"store i64 %w{k}, ptr %a{k}\ncall void @escape(ptr %a{k})" for k in range(n))
    return coroutine(chain(before, [suspend(0)], after))


def described_variables(n: int) -> Lines:
    """Each gets its value in a branch of its own, and keeps it to the end."""
    yield "define i64 @run(i64 %x, ptr %p) !dbg !2 {\nentry:"
    for k in range(n):
        yield f"%v{k} = call i64 @opaque(i64 %x), !dbg !3\n#dbg_value(i64 %v{k}, !{k + 5}, !DIExpression(), !3)"
        yield from diamond(k, f"store volatile i64 %v{k}, ptr %p")
    yield "ret i64 0\n}\n!llvm.dbg.cu = !{!0}\n!llvm.module.flags = !{!4}"
    yield "!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)"
    yield '!1 = !DIFile(filename: "shape.c", directory: "/")'
    yield '!2 = distinct !DISubprogram(name: "run", unit: !0, spFlags: DISPFlagDefinition)'
    yield '!3 = !DILocation(line: 1, scope: !2)\n!4 = !{i32 2, !"Debug Info Version", i32 3}'
    yield from (f'!{k + 5} = !DILocalVariable(name: "v{k}", scope: !2)' for k in range(n))


USUAL_N = 2000
SHAPES: list[Callable[[int], Lines]] = [
    long_lived_variables, wide_phis, parameters, address_chain, select_chain, sum_chain, invokes,
    fields, members, copy_chain, loop_row, inlined_calls, twins, cold_exits, repeated_tests,
    short_branches, falling_cases, early_exits, global_chain, safepoints, derived_phis,
    long_loop, loop_accesses, reductions, neighbours, suspensions, suspended_slots, described_variables,
]
