//! What LLVM's passes and parameters mean in a pipeline, where the table does not have them.
//!
//! A pass that only optimizes may become another, or nothing. `docs/optimizer.md` lists the same.

use crate::pass::Step;
use crate::table::DEFAULT;

/// Passes whose work ours do, each list with the pipeline that stands for it.
const MAPPED: &[(&str, &str)] = &[
    ("aggressive-instcombine vector-combine", "instcombine"),
    (
        "attributor-cgscc attributor-light attributor-light-cgscc",
        "attributor",
    ),
    ("bdce", "dce"),
    (
        "correlated-propagation constraint-elimination newgvn",
        "gvn",
    ),
    ("dfa-jump-threading", "jump-threading"),
    (
        "flatten-cfg loop-simplifycfg unreachableblockelim",
        "simplifycfg",
    ),
    (
        "function-simplification",
        "sroa,early-cse,simplifycfg,instcombine,loop-rotate,licm,gvn,dse,adce,simplifycfg",
    ),
    (
        "inliner-wrapper inliner-wrapper-no-mandatory-first module-inline scc-oz-module-inliner",
        "inline",
    ),
    ("lnicm", "licm"),
    ("loop-instsimplify", "instsimplify"),
    ("loop-unroll-full", "loop-unroll"),
    (
        "rpo-function-attrs norecurse-lto-inference",
        "function-attrs",
    ),
];

/// Passes that only optimize, or only prepare for others that do. They are skipped.
const SKIPPED: &str = "add-discriminators alignment-from-assumptions annotation-remarks \
    annotation2metadata assume-builder assume-simplify called-value-propagation callsite-splitting \
    canon-freeze cg-profile chr codegenprepare consthoist constmerge coro-annotation-elide coro-elide \
    div-rem-pairs drop-unnecessary-assumes expand-memcmp extra-simple-loop-unswitch-passes \
    extra-vector-passes float2int forceattrs global-merge globalsplit guard-widening gvn-hoist gvn-sink \
    infer-address-spaces infer-alignment inject-tli-mappings irce iroutliner jump-table-to-switch lcssa \
    libcalls-shrinkwrap load-store-vectorizer loop-bound-split loop-data-prefetch loop-distribute \
    loop-flatten loop-fusion loop-idiom-vectorize loop-interchange loop-predication \
    loop-sink loop-term-fold loop-unroll-and-jam loop-versioning loop-versioning-licm \
    memprof-context-disambiguation memprof-remove-attributes mergeicmps mldst-motion move-auto-init \
    nary-reassociate no-op-cgscc no-op-loop no-op-loopnest openmp-opt openmp-opt-cgscc \
    openmp-opt-postlink partial-inliner partially-inline-libcalls pgo-icall-prom pgo-memop-opt \
    recompute-globalsaa redundant-dbg-inst-elim rel-lookup-table-converter select-optimize \
    separate-const-offset-from-gep simple-loop-unswitch slsr speculative-execution \
    strip-dead-cg-profile strip-dead-debug-info strip-dead-prototypes transform-warning typepromotion \
    wholeprogramdevirt";

/// Passes of the default pipelines that act only on what an attribute or intrinsic asks for. That
/// stays in the IR, and the back end honours or refuses it.
const DEFERRED: &str = "alloc-token coro-cleanup coro-early ee-instrument lowertypetests";

/// Passes that instrument, lower, report or promise a form. Skipping one would be wrong.
const LACKING: &str = "asan atomic-expand bounds-checking break-crit-edges canonicalize-aliases cfguard \
    check-debugify cross-dso-cfi debugify dfsan embed-bitcode expand-reductions expand-variadics \
    fix-irreducible gc-lowering hwasan insert-gcov-profiling instrprof internalize kcfi lint lower-atomic \
    lower-emutls lower-global-dtors lower-guard-intrinsic lower-ifunc lower-invoke \
    lower-matrix-intrinsics lower-switch memprof mergereturn metarenamer msan name-anon-globals nsan \
    pgo-instr-gen pgo-instr-use print reg2mem rtsan safe-stack sample-profile sancov-module \
    scalarize-masked-mem-intrin scalarizer shadow-stack-gc-lowering stack-protector structurizecfg tsan \
    tsan-module tysan unify-loop-exits";

/// Parameters that only tune LLVM's pass of the same name as one of ours. They are ignored.
const TUNING: &[(&str, &str)] = &[
    ("function-attrs", "skip-non-recursive-function-attrs"),
    ("globaldce", "vfe-linkage-unit-visibility"),
    (
        "gvn",
        "pre load-pre split-backedge-load-pre memdep memoryssa",
    ),
    ("ipsccp", "func-spec"),
    ("licm", "allowspeculation"),
    ("loop-rotate", "header-duplication prepare-for-lto"),
    (
        "loop-unroll",
        "O0 O1 O2 O3 full-unroll-max partial peeling profile-peeling upperbound",
    ),
    (
        "loop-vectorize",
        "interleave-forced-only vectorize-forced-only",
    ),
    (
        "simplifycfg",
        "bonus-inst-threshold forward-switch-cond hoist-loads-stores-with-cond-faulting \
         keep-loops simplify-cond-branch speculate-unpredictables switch-range-to-icmp \
         switch-to-arithmetic switch-to-lookup",
    ),
];

/// The names that take a level, as `default` does.
const PRESETS: &str = "default fatlto-pre-link lto lto-pre-link thinlto thinlto-pre-link";

/// Our passes whose work a level does.
const IN_A_LEVEL: &str = "adce always-inline argpromotion dce deadargelim dse early-cse \
    elim-avail-extern function-attrs globaldce globalopt gvn indvars inferattrs inline instcombine \
    instsimplify ipsccp jump-threading licm loop-deletion loop-idiom loop-rotate loop-simplify \
    loop-unroll loop-vectorize lower-constant-intrinsics lower-expect mem2reg memcpyopt reassociate sccp \
    simplifycfg slp-vectorizer sroa tailcallelim";

fn lists(list: &str, name: &str) -> bool {
    list.split(' ').any(|it| it == name)
}

/// The pipeline that stands for a pass of LLVM's, which may be empty.
pub fn stand_in(name: &str) -> Option<&'static str> {
    let mapped = MAPPED.iter().find(|it| lists(it.0, name)).map(|it| it.1);
    mapped.or((lists(SKIPPED, name) || lists(DEFERRED, name)).then_some(""))
}

pub fn is_lacking(name: &str) -> bool {
    lists(LACKING, name)
}

pub fn is_preset(name: &str) -> bool {
    lists(PRESETS, name)
}

pub fn only_tunes(pass: &str, parameter: &str) -> bool {
    TUNING
        .iter()
        .any(|it| it.0 == pass && lists(it.1, parameter))
}

/// Puts a level in the place of its passes, if the steps are many enough to spell one out.
pub fn recognise_level(steps: &mut Vec<Step>) {
    const LEAST_STEPS: usize = 30;
    let is_in_level = |step: &Step| lists(IN_A_LEVEL, step.pass.name);
    let position = |name| steps.iter().position(|step| step.pass.name == name);
    let is_long = steps.iter().filter(|&step| is_in_level(step)).count() >= LEAST_STEPS;
    if let Some(inliner) = position("inline").filter(|_| is_long) {
        let level = if position("gvn").is_some() {
            "O2"
        } else {
            "O1"
        };
        steps[inliner] = DEFAULT.with(level);
        steps.retain(|step| !is_in_level(step));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_each_name_and_each_stand_in_parses() {
        let manual = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/optimizer.md");
        let manual = std::fs::read_to_string(manual).unwrap();
        let lists = MAPPED
            .iter()
            .map(|it| it.0)
            .chain([SKIPPED, DEFERRED, PRESETS]);
        for name in lists
            .flat_map(|list| list.split(' '))
            .filter(|&it| it != "default")
        {
            assert!(manual.contains(&format!("`{name}`")), "{name}");
        }
        for (_, pipeline) in MAPPED {
            assert!(pipeline.parse::<crate::Pipeline>().is_ok(), "{pipeline}");
        }
    }
}
