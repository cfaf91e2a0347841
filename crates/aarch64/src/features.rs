//! What a function may assume about the processor.

/// What a function may assume beyond Armv8.0-A.
#[derive(Clone, Copy, Debug, Default)]
pub struct Features {
    /// LSE2: an aligned `ldp` reads its 16 bytes at once.
    pub(crate) loads_pairs_atomically: bool,
    /// LSE: an atomic update is one instruction.
    pub(crate) updates_atomically: bool,
}

/// How the names of processors with LSE start.
const WITH_LSE: &str = "a64fx ampere1 apple-a11 apple-a12 apple-a13 apple-a14 apple-a15 apple-a16 apple-a17 \
    apple-a18 apple-a19 apple-m c1- carmel cobalt cortex-a320 cortex-a510 cortex-a520 cortex-a55 cortex-a65 \
    cortex-a710 cortex-a715 cortex-a720 cortex-a725 cortex-a75 cortex-a76 cortex-a77 cortex-a78 \
    cortex-x exynos-m4 exynos-m5 fujitsu gb10 grace neoverse olympus oryon saphira thunderx2 thunderx3 tsv110";

impl Features {
    pub(crate) fn parse(cpu: &[u8], lists: [&[u8]; 2]) -> Self {
        let is_named = |start: &str| cpu.starts_with(start.as_bytes());
        let mut features = Self {
            updates_atomically: WITH_LSE.split(' ').any(is_named),
            ..Self::default()
        };
        for feature in lists
            .iter()
            .flat_map(|list| list.split(|&byte| byte == b','))
        {
            match feature {
                b"+lse"
                | [b'+', b'v', b'8', b'.', b'1'..=b'9', b'a']
                | [b'+', b'v', b'9', .., b'a'] => features.updates_atomically = true,
                b"-lse" => features.updates_atomically = false,
                _ => {}
            }
            match feature {
                b"+lse2"
                | [b'+', b'v', b'8', b'.', b'4'..=b'9', b'a']
                | [b'+', b'v', b'9', .., b'a'] => {
                    features.loads_pairs_atomically = true;
                }
                b"-lse2" => features.loads_pairs_atomically = false,
                _ => {}
            }
        }
        features
    }
}
