//! The operations, and runs of them, that `-O2` has ways of its own for.

use super::*;

/// The constant operand of a `shufflevector`.
fn indices(count: u32, index: impl Fn(u32) -> u32) -> String {
    let lanes: Vec<_> = (0..count).map(|at| format!("i32 {}", index(at))).collect();
    format!("<{count} x i32> <{}>", lanes.join(", "))
}

fn wider(ty: Shape) -> impl Iterator<Item = Shape> {
    [16, 32, 64]
        .into_iter()
        .filter(move |&bits| bits > ty.bits)
        .map(move |bits| ty.with_bits(bits))
}

fn narrower(ty: Shape) -> impl Iterator<Item = Shape> {
    [8, 16, 32]
        .into_iter()
        .filter(move |&bits| bits < ty.bits)
        .map(move |bits| ty.with_bits(bits))
}

impl Suite {
    fn regular_shuffles(&mut self, ty: Shape) {
        let lanes = ty.lanes;
        let mut shuffle = |count: u32, index: &dyn Fn(u32) -> u32| {
            let mask = indices(count, |at| index(at) % (2 * lanes));
            self.add(
                ty,
                ty.times(count),
                &format!("%r = shufflevector {ty} %a, {ty} %b, {mask}"),
            );
        };
        for step in [2, 3, 4, 8].into_iter().filter(|&step| step < lanes) {
            for start in [0, 1, step - 1] {
                shuffle(2 * lanes / step, &|at| start + at * step);
            }
            shuffle(2 * lanes, &|at| at % step * (2 * lanes / step) + at / step);
        }
        shuffle(lanes, &|at| lanes - 1 - at);
        shuffle(lanes, &|at| at / 2);
        shuffle(lanes, &|at| at ^ 1);
        shuffle(lanes, &|at| at + lanes / 2);
        shuffle(lanes, &|at| at + 1);
        shuffle(lanes, &|at| at + (at + 1) % 2 * lanes);
        shuffle(lanes, &|at| at + 2 * at / lanes * lanes);
        shuffle(lanes, &|_| lanes - 1);
        self.call(ty, ty, "vector.reverse", &["%a"], "");
    }

    fn with_constants(&mut self, ty: Shape) {
        let (greatest, mask) = (i64::MAX >> (64 - ty.bits), ty.with_bits(1));
        for number in [!greatest, greatest, -1, 1, 0].map(|number| ty.literal(number)) {
            for predicate in ["ugt", "uge", "ult", "ule", "sge", "sle", "ne"] {
                self.add(ty, ty, &format!("%t = icmp {predicate} {ty} %a, {number} %r = select {mask} %t, {ty} %b, {ty} %c"));
            }
        }
        for factor in [3, 7, 9, -1, greatest, !greatest + 1].map(|number| ty.literal(number)) {
            self.add(ty, ty, &format!("%r = mul {ty} %a, {factor}"));
        }
        for divisor in [!greatest, greatest, -2, 5, 127].map(|number| ty.literal(number)) {
            for opcode in ["udiv", "sdiv"] {
                self.add(ty, ty, &format!("%r = {opcode} {ty} %a, {divisor}"));
            }
        }
        self.add(ty, ty, &format!("%x = or {ty} %a, %b %y = xor {ty} %b, %a %z = lshr {ty} %y, {} %r = sub {ty} %x, %z", ty.literal(1)));
        for step in ["add", "sub", "or", "xor"]
            .map(|opcode| {
                [
                    format!("{opcode} {ty} %a, %c"),
                    format!("{opcode} {ty} %c, %a"),
                ]
            })
            .concat()
        {
            for [then, otherwise] in [["%x", "%a"], ["%a", "%x"]] {
                self.add(ty, ty, &format!("%t = icmp slt {ty} %a, %b %x = {step} %r = select {mask} %t, {ty} {then}, {ty} {otherwise}"));
            }
        }
        let lane = ty.times(0);
        let rising = (0..ty.lanes)
            .map(|at| format!("{lane} {}", at % 8))
            .collect::<Vec<_>>()
            .join(", ");
        self.add(ty, ty, &format!("%r = shl {ty} %a, <{rising}>"));
        let (pointers, longs) = (format!("<{} x ptr>", ty.lanes), ty.with_bits(64));
        self.add(ty, longs, &format!("%p = getelementptr [3 x i32], ptr inttoptr (i64 40 to ptr), {ty} %a, i8 -2 %q = getelementptr i16, {pointers} %p, {ty} %b %r = ptrtoint {pointers} %q to {longs}"));
        let amounts = format!(
            "%x = extractelement {ty} %b, i32 0 %n = urem {lane} %x, {} %one = insertelement {ty} poison, {lane} %n, i32 0 \
             %all = shufflevector {ty} %one, {ty} poison, {} zeroinitializer",
            ty.bits,
            ty.with_bits(32)
        );
        for opcode in ["shl", "lshr", "ashr"] {
            self.add(ty, ty, &format!("{amounts} %r = {opcode} {ty} %a, %all"));
        }
    }

    fn masks(&mut self, ty: Shape) {
        let (mask, word) = (ty.with_bits(1), int(ty.lanes));
        for bits in [
            format!("%t = icmp slt {ty} %a, zeroinitializer"),
            format!("%t = trunc {ty} %a to {mask}"),
            format!(
                "%top = lshr {ty} %a, {} %t = trunc {ty} %top to {mask}",
                ty.literal(ty.bits - 1)
            ),
            format!("%w = load {word}, ptr %b.in %t = bitcast {word} %w to {mask}"),
        ] {
            self.add(
                ty,
                word,
                &format!("{bits} %r = bitcast {mask} %t to {word}"),
            );
            for name in ["and", "xor"] {
                self.add(
                    ty,
                    int(1),
                    &format!("{bits} %r = call i1 @llvm.vector.reduce.{name}({mask} %t)"),
                );
            }
            let order = indices(ty.lanes, |at| (5 * at + 1) % ty.lanes);
            self.add(ty, ty, &format!("{bits} %u = shufflevector {mask} %t, {mask} poison, {order} %r = sext {mask} %u to {ty}"));
            self.add(
                ty,
                ty,
                &format!("{bits} %ones = zext {mask} %t to {ty} %r = add {ty} %ones, %c"),
            );
        }
    }

    fn narrowings(&mut self, ty: Shape) {
        for to in narrower(ty) {
            let [spare, half] = [ty.bits - to.bits, ty.bits / 2].map(|bits| ty.literal(bits));
            let most = ty.literal((1_i64 << to.bits) - 1);
            for (source, flag) in [
                (format!("%x = lshr {ty} %a, {spare}"), "nuw"),
                (format!("%x = ashr {ty} %a, {spare}"), "nsw"),
                (format!("%x = lshr {ty} %a, {spare}"), ""),
                (
                    format!(
                        "%y = lshr {ty} %a, {half} %z = mul {ty} %y, %y %x = lshr {ty} %z, {spare}"
                    ),
                    "",
                ),
                (
                    format!(
                        "%y = lshr {ty} %a, {half} %z = mul {ty} %y, %y %x = ashr {ty} %z, {spare}"
                    ),
                    "",
                ),
                (
                    format!("%x = ashr {ty} %a, {}", ty.literal(ty.bits - to.bits - 1)),
                    "",
                ),
                (
                    format!(
                        "%y = and {ty} %a, {most} %x = add {ty} %y, {}",
                        ty.literal(1)
                    ),
                    "",
                ),
                (
                    format!(
                        "%y = call {ty} @llvm.smin({ty} %a, {ty} {most}) %x = call {ty} @llvm.smax({ty} %y, {ty} zeroinitializer)"
                    ),
                    "",
                ),
            ] {
                self.add(
                    ty,
                    to,
                    &format!("{source} %r = trunc {flag} {ty} %x to {to}"),
                );
            }
            for back in wider(to) {
                self.add(
                    ty,
                    back,
                    &format!("%x = trunc {ty} %a to {to} %r = zext {to} %x to {back}"),
                );
            }
        }
    }

    fn widenings(&mut self, ty: Shape) {
        for (wide, extension) in wider(ty).flat_map(|wide| [(wide, "zext"), (wide, "sext")]) {
            let both =
                format!("%x = {extension} {ty} %a to {wide} %y = {extension} {ty} %b to {wide}");
            let [one, width] = [1, ty.bits].map(|number| wide.literal(number));
            let finish = format!("%r = trunc {wide} %v to {ty}");
            self.add(ty, ty, &format!("{both} %s = add {wide} %x, {one} %t = add {wide} %s, %y %v = lshr {wide} %t, {one} {finish}"));
            for factor in ["%y".to_owned(), wide.literal(200), wide.literal(-77)] {
                self.add(
                    ty,
                    ty,
                    &format!(
                        "{both} %t = mul {wide} %x, {factor} %v = lshr {wide} %t, {width} {finish}"
                    ),
                );
                self.add(ty, wide, &format!("{both} %r = mul {wide} %x, {factor}"));
            }
            for conversion in ["uitofp", "sitofp"] {
                let to = FLOATS[1].times(ty.lanes);
                self.add(
                    ty,
                    to,
                    &format!("{both} %r = {conversion} {wide} %x to {to}"),
                );
            }
            // The store comes between a load and its extension.
            self.add(
                ty,
                wide,
                &format!(
                    "store {ty} %a, ptr %out, align 1 %x = load {ty}, ptr %out, align 1 \
                 store {ty} %b, ptr %out, align 1 %r = {extension} {ty} %x to {wide}"
                ),
            );
            let lane = wide.times(0);
            for addend in [
                format!("%v = {extension} {ty} %c to {wide}"),
                format!("%v = mul {wide} %x, %y"),
                format!("%d = sub {wide} %x, %y %v = call {wide} @llvm.abs({wide} %d, i1 false)"),
            ] {
                let sum = format!(
                    "{both} {addend} %sum = add {wide} %v, {one} %total = call {lane} @llvm.vector.reduce.add({wide} %sum)"
                );
                self.add(ty, lane, &format!("{sum} %r = freeze {lane} %total"));
                self.add(ty, lane, &format!("{sum} %own = extractelement {wide} %sum, i32 1 %r = sub {lane} %total, %own"));
            }
        }
    }

    /// Arithmetic on bytes, whose result may or may not need extending.
    fn widenings_of_words(&mut self, ty: Shape) {
        let (byte, long) = (int(8), int(64));
        for opcode in ["add", "mul", "or", "xor", "shl"] {
            for rhs in ["%y", "8", "9", "-3"]
                .into_iter()
                .filter(|&rhs| opcode != "shl" || matches!(rhs, "8" | "9"))
            {
                for extension in ["zext", "sext"] {
                    self.add(byte, long, &format!("%x = zext i8 %a to {ty} %y = zext i8 %b to {ty} %z = {opcode} {ty} %x, {rhs} %r = {extension} {ty} %z to i64"));
                }
            }
        }
    }

    /// Branches that can use the flags of the arithmetic before them.
    fn flags(&mut self, ty: Shape) {
        let fork = format!(
            "br i1 %t, label %yes, label %join yes: store volatile {ty} %b, ptr %out br label %join join: %r = phi {ty} [ %b, %yes ], [ %x, %0 ]"
        );
        for name in ["sadd", "uadd", "ssub", "usub", "smul", "umul"] {
            let pair = format!("{{ {ty}, i1 }}");
            self.add(ty, ty, &format!("%both = call {pair} @llvm.{name}.with.overflow({ty} %a, {ty} %b) %x = extractvalue {pair} %both, 0 %t = extractvalue {pair} %both, 1 {fork}"));
        }
        // The second select may reuse the comparison, but the last one reads what has changed.
        self.add(ty, ty, &format!("%p = icmp ult {ty} %a, %b %low = select i1 %p, {ty} %a, {ty} %b %high = select i1 %p, {ty} %b, {ty} %a \
 %q = icmp slt {ty} %low, %high %x = select i1 %q, {ty} %c, {ty} %low %t = icmp sgt {ty} %x, %high {fork}"));
        for (opcode, predicate) in [("and", "eq"), ("sub", "ne"), ("add", "slt"), ("xor", "eq")] {
            for rhs in ["%b", "1"] {
                self.add(
                    ty,
                    ty,
                    &format!(
                        "%x = {opcode} {ty} %a, {rhs} %t = icmp {predicate} {ty} %x, 0 {fork}"
                    ),
                );
            }
        }
    }

    fn float_idioms(&mut self, ty: Shape) {
        let mask = ty.with_bits(1);
        for predicate in ["olt", "ogt", "uge", "ule", "ole"] {
            for [then, otherwise] in [["%a", "%b"], ["%b", "%a"]] {
                self.add(ty, ty, &format!("%t = fcmp {predicate} {ty} %a, %b %r = select {mask} %t, {ty} {then}, {ty} {otherwise}"));
            }
        }
        for name in ["minimumnum", "maximumnum"] {
            for number in ["0.0", "-0.0", "2.5"].map(|number| ty.literal(number)) {
                self.call(ty, ty, name, &[&number, "%a"], "");
            }
            self.add(ty, ty, &format!("%x = call nsz {ty} @llvm.{name}({ty} %a, {ty} %b) %r = fadd {ty} %x, zeroinitializer"));
        }
        // Quarters of small numbers have ties to round, and convert to any integer.
        let shorts = ty.with_bits(16);
        let quarters = format!(
            "%s = ashr {shorts} %a, {} %f = sitofp {shorts} %s to {ty} %x = fmul {ty} %f, {}",
            shorts.literal(7),
            ty.literal("0.25")
        );
        for name in ["round", "roundeven", "floor", "ceil", "trunc"] {
            self.add(
                shorts,
                ty,
                &format!("{quarters} %r = call {ty} @llvm.{name}({ty} %x)"),
            );
        }
        for to in [8, 16, 32, 64].map(|bits| ty.with_bits(bits)) {
            self.add(
                shorts,
                to,
                &format!("{quarters} %r = fptosi {ty} %x to {to}"),
            );
            self.add(
                shorts,
                to,
                &format!(
                    "{quarters} %y = call {ty} @llvm.fabs({ty} %x) %r = fptoui {ty} %y to {to}"
                ),
            );
        }
        for sign in ["s", "u"] {
            self.call(ty, shorts, &format!("fpto{sign}i.sat"), &["%a"], "");
        }
        if ty.lanes > 0 && ty.bits > 16 {
            let lane = ty.times(0);
            self.add(shorts, lane, &format!("{quarters} %r = call reassoc {lane} @llvm.vector.reduce.fadd({lane} 1.0, {ty} %x)"));
            self.call(ty, lane, "vector.reduce.fmaximum", &["%a"], "");
        }
    }
}

fn module() -> String {
    let mut suite = Suite::default();
    for (lanes, bits) in [
        (8, 8),
        (16, 8),
        (32, 8),
        (8, 16),
        (16, 16),
        (4, 32),
        (6, 32),
        (16, 32),
        (4, 64),
    ] {
        let ty = int(bits).times(lanes);
        suite.regular_shuffles(ty);
        suite.with_constants(ty);
        suite.masks(ty);
        suite.narrowings(ty);
        suite.widenings(ty);
    }
    for bits in [16, 32] {
        suite.widenings_of_words(int(bits));
    }
    for bits in [8, 32, 64, 128] {
        suite.flags(int(bits));
    }
    let [half, single, double] = [FLOATS[0], FLOATS[1], FLOATS[2]];
    for ty in [
        single,
        double,
        half.times(8),
        single.times(3),
        single.times(16),
        double.times(2),
        double.times(8),
    ] {
        suite.float_idioms(ty);
    }
    for ty in [half, half.times(8)] {
        suite.floats(ty);
    }
    suite.with_table()
}

#[test]
fn on_sse2() {
    check(&module(), "", BackEnd::Fast, &[BackEnd::Optimizing]);
}

#[test]
#[ignore = "needs a processor with SSE4.2"]
fn on_sse4() {
    check(&module(), ",+sse4.2", BackEnd::Fast, &[BackEnd::Optimizing]);
}

#[test]
#[ignore = "needs a processor with AVX2 and F16C"]
fn on_avx2() {
    check(
        &module(),
        ",+avx2,+f16c",
        BackEnd::Fast,
        &[BackEnd::Optimizing],
    );
}

#[test]
#[ignore = "needs qemu-user and g++-aarch64-linux-gnu"]
fn on_neon() {
    check_on(
        AArch64,
        &module(),
        "+neon",
        BackEnd::Fast,
        &[BackEnd::Optimizing],
    );
}
