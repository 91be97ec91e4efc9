//! Random streams, named by what they are for and never by a thread.

use rand::SeedableRng;

/// A named generator, so that results outlive upgrades of `rand`.
pub type Stream = rand_xoshiro::Xoshiro256PlusPlus;

/// Derives the key of one part of a job from the job's key (the SplitMix64 output function).
#[inline(always)]
pub fn derive(key: u64, part: u64) -> u64 {
    let mut x = key.wrapping_add(part.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15));
    x = (x ^ (x >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    x = (x ^ (x >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    x ^ (x >> 31)
}

/// The key at `path` under `seed`, such as `[sweep, node]`.
#[inline(always)]
pub fn key(seed: u64, path: &[u64]) -> u64 {
    path.iter().fold(derive(seed, 0), |key, &part| derive(key, part))
}

/// The stream at `path` under `seed`.
#[inline(always)]
pub fn stream(seed: u64, path: &[u64]) -> Stream {
    Stream::seed_from_u64(key(seed, path))
}

/// Turns random bits into a uniform number in [0, 1).
#[inline(always)]
pub fn unit(bits: u64) -> f32 {
    (bits >> 40) as f32 / (1 << 24) as f32
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;

    #[test]
    fn nearby_paths_give_distinct_keys() {
        let keys: HashSet<_> = (0..8000).map(|n| key(n % 20, &[n / 20 % 20, n / 400])).collect();
        assert_eq!(keys.len(), 8000);
    }

    #[test]
    fn units_stay_below_one() {
        assert_eq!(unit(0), 0.0);
        assert!(unit(u64::MAX) < 1.0);
    }
}
