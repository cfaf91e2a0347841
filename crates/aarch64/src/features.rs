//! What a function may assume about the processor.

/// What a function may assume beyond Armv8.0-A.
#[derive(Clone, Copy, Debug, Default)]
pub struct Features {
    /// LSE2: an aligned `ldp` reads its 16 bytes at once.
    pub(crate) loads_pairs_atomically: bool,
}

impl Features {
    pub(crate) fn parse(lists: [&[u8]; 2]) -> Self {
        let mut features = Self::default();
        for feature in lists
            .iter()
            .flat_map(|list| list.split(|&byte| byte == b','))
        {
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
