//! What a function may assume about an x86-64 processor.

use bitflags::bitflags;

bitflags! {
    /// Sets of instructions beyond SSE2. Each includes those that it implies.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Extensions: u16 {
        /// `ssse3`
        const SSSE3 = 1;
        /// `sse4.1`
        const SSE4_1 = 1 << 1 | Self::SSSE3.bits();
        /// `sse4.2`
        const SSE4_2 = 1 << 2 | Self::SSE4_1.bits();
        /// `avx`
        const AVX = 1 << 3 | Self::SSE4_2.bits();
        /// `avx2`
        const AVX2 = 1 << 4 | Self::AVX.bits();
        /// `fma`
        const FMA = 1 << 5 | Self::AVX.bits();
        /// `avx512f`
        const AVX_512 = 1 << 6 | Self::AVX2.bits() | Self::FMA.bits() | Self::F16C.bits();
        /// `popcnt`
        const POPCNT = 1 << 7;
        /// `lzcnt`
        const LZCNT = 1 << 8;
        /// `bmi`
        const BMI1 = 1 << 9;
        /// `bmi2`
        const BMI2 = 1 << 10;
        /// `f16c`
        const F16C = 1 << 11 | Self::AVX.bits();
    }
}

const NAMES: [(&str, Extensions); 12] = [
    ("ssse3", Extensions::SSSE3),
    ("sse4.1", Extensions::SSE4_1),
    ("sse4.2", Extensions::SSE4_2),
    ("avx", Extensions::AVX),
    ("avx2", Extensions::AVX2),
    ("fma", Extensions::FMA),
    ("avx512f", Extensions::AVX_512),
    ("popcnt", Extensions::POPCNT),
    ("lzcnt", Extensions::LZCNT),
    ("bmi", Extensions::BMI1),
    ("bmi2", Extensions::BMI2),
    ("f16c", Extensions::F16C),
];

const LEVEL_2: Extensions = Extensions::SSE4_2.union(Extensions::POPCNT);
const LEVEL_3: Extensions = Extensions::all()
    .difference(Extensions::AVX_512)
    .union(Extensions::AVX2)
    .union(Extensions::FMA)
    .union(Extensions::F16C);

/// The processors whose name alone says that they have more than SSE2.
const PROCESSORS: [(Extensions, &str); 4] = [
    (
        LEVEL_2,
        "x86-64-v2 nehalem corei7 westmere silvermont slm goldmont goldmont-plus tremont \
         atom_sse4_2 atom_sse4_2_movbe core_i7_sse4_2 core_aes_pclmulqdq goldmont_plus",
    ),
    (
        LEVEL_2.union(Extensions::AVX),
        "sandybridge corei7-avx ivybridge core-avx-i btver2 bdver1 bdver2 bdver3 \
         core_2nd_gen_avx core_3rd_gen_avx",
    ),
    (
        LEVEL_3,
        "x86-64-v3 haswell core-avx2 broadwell skylake alderlake raptorlake meteorlake gracemont \
         arrowlake arrowlake-s lunarlake pantherlake wildcatlake sierraforest grandridge \
         clearwaterforest bdver4 znver1 znver2 znver3 arrowlake_s core_4th_gen_avx \
         core_4th_gen_avx_tsx core_5th_gen_avx core_5th_gen_avx_tsx",
    ),
    (
        Extensions::all(),
        "x86-64-v4 skylake-avx512 skx cascadelake cooperlake cannonlake icelake-client \
         icelake-server rocketlake tigerlake sapphirerapids emeraldrapids graniterapids \
         graniterapids-d diamondrapids novalake knl knm znver4 znver5 graniterapids_d \
         icelake_client icelake_server mic_avx512 skylake_avx512",
    ),
];

/// What a function may assume about the processor.
#[derive(Clone, Copy, Debug, Default)]
pub struct Features {
    /// What was stated, which decides how vectors are passed.
    stated: Extensions,
    /// What instructions may use.
    usable: Extensions,
}

impl Extensions {
    fn named(name: &[u8]) -> Self {
        match NAMES.iter().find(|(known, _)| known.as_bytes() == name) {
            Some(&(_, extensions)) => extensions,
            None => Self::empty(),
        }
    }

    /// What a feature that we have no use for still implies.
    fn implied_by(name: &[u8]) -> Self {
        match name {
            b"fma4" | b"xop" | b"vaes" | b"vpclmulqdq" | b"sha512" | b"sm3" | b"sm4" => Self::AVX,
            b"avxifma" | b"avxneconvert" | b"avxvnni" | b"avxvnniint8" | b"avxvnniint16" => {
                Self::AVX2
            }
            _ if name.starts_with(b"avx512") || name.starts_with(b"avx10") => Self::AVX_512,
            _ => Self::empty(),
        }
    }

    /// These, less one and all that imply it.
    fn without(self, removed: Self) -> Self {
        let kept = NAMES
            .iter()
            .map(|&(_, each)| each)
            .filter(|&each| self.contains(each) && !each.contains(removed));
        if removed.is_empty() {
            self
        } else {
            kept.collect()
        }
    }

    #[cfg(target_arch = "x86_64")]
    fn of_host() -> Self {
        macro_rules! detect {
            ($($name:tt => $extensions:ident),*) => {
                [$((std::is_x86_feature_detected!($name), Self::$extensions)),*]
            };
        }
        let detected = detect!(
            "ssse3" => SSSE3, "sse4.1" => SSE4_1, "sse4.2" => SSE4_2, "avx" => AVX, "avx2" => AVX2,
            "fma" => FMA, "popcnt" => POPCNT, "lzcnt" => LZCNT, "bmi1" => BMI1, "bmi2" => BMI2,
            "f16c" => F16C
        );
        detected
            .into_iter()
            .filter_map(|(is_there, extensions)| is_there.then_some(extensions))
            .collect()
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn of_host() -> Self {
        Self::empty()
    }
}

/// The names of the extensions that this machine has, among those that code may use.
pub(crate) fn host_names() -> impl Iterator<Item = &'static str> {
    let found = Extensions::of_host();
    NAMES
        .iter()
        .filter(move |it| found.contains(it.1))
        .map(|it| it.0)
}

impl Features {
    /// The features of a processor, changed by each of two lists in turn.
    pub fn parse(cpu: &[u8], lists: [&[u8]; 2], is_host: bool) -> Self {
        let is_named =
            |(_, names): &&(_, &str)| names.split(' ').any(|name| name.as_bytes() == cpu);
        let candidates = if matches!(cpu, b"" | b"x86-64") {
            &[][..]
        } else {
            &PROCESSORS
        };
        let mut stated = candidates
            .iter()
            .find(is_named)
            .map_or(Extensions::empty(), |&(extensions, _)| extensions);
        let mut usable = if is_host {
            stated | Extensions::of_host()
        } else {
            stated
        };
        for feature in lists
            .into_iter()
            .flat_map(|list| list.split(|&byte| byte == b','))
        {
            for set in [&mut stated, &mut usable] {
                match feature {
                    b"-sse3" => *set = set.without(Extensions::SSSE3),
                    [b'-', name @ ..] => *set = set.without(Extensions::named(name)),
                    [b'+', name @ ..] => {
                        *set |= Extensions::named(name) | Extensions::implied_by(name)
                    }
                    _ => {}
                }
            }
        }
        Self { stated, usable }
    }

    /// Whether these are known to include a feature.
    pub fn implies(self, name: &[u8]) -> bool {
        let needed = match name {
            b"sse3" => Extensions::SSSE3,
            b"crc32" => Extensions::SSE4_2,
            _ => Extensions::named(name),
        };
        !needed.is_empty() && self.has(needed)
    }

    /// The names of the extensions that instructions may use. AVX-512 only decides how vectors are passed.
    pub(crate) fn names(self) -> impl Iterator<Item = &'static str> {
        let is_used = move |it: &&(_, Extensions)| it.1 != Extensions::AVX_512 && self.has(it.1);
        NAMES.iter().filter(is_used).map(|it| it.0)
    }

    /// Whether code for these features can run wherever code for others can.
    pub fn is_within(self, others: Self) -> bool {
        others.usable.contains(self.usable)
    }

    /// Whether instructions may use some extensions.
    #[inline]
    pub fn has(self, extensions: Extensions) -> bool {
        self.usable.contains(extensions)
    }

    /// The same, for a function that passes 512-bit vectors in halves.
    #[must_use]
    pub fn passing_halves(self) -> Self {
        Self {
            stated: self.stated.without(Extensions::AVX_512),
            ..self
        }
    }

    /// The size of the widest register in which a vector is passed.
    pub fn widest_argument(self) -> u32 {
        16 << [Extensions::AVX, Extensions::AVX_512]
            .iter()
            .filter(|&&each| self.stated.contains(each))
            .count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn taking_a_feature_away_takes_those_that_need_it() {
        let features = Features::parse(b"x86-64-v3", [b"-avx", b""], false);
        assert!(features.has(Extensions::SSE4_2 | Extensions::BMI2));
        assert!(!features.has(Extensions::AVX) && !features.has(Extensions::FMA));
    }

    #[test]
    fn the_host_never_changes_how_vectors_are_passed() {
        assert_eq!(Features::parse(b"", [b"", b""], true).widest_argument(), 16);
        assert_eq!(
            Features::parse(b"", [b"", b"+avx2"], false).widest_argument(),
            32
        );
    }
}
