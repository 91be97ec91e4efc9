//! Sparse vectors over the nodes, and the dense space in which one thread adds them up.

/// Nodes, each with a value.
pub type Sparse = Vec<(u32, f32)>;

/// A sum for every node, and a mark. All are zero between uses.
pub struct Scratch {
    sums: Vec<f32>,
    /// The first `count` are the nodes whose sums are not zero.
    touched: Vec<u32>,
    count: usize,
    pub marks: Vec<u32>,
}

impl Scratch {
    pub fn new(nodes: usize) -> Self {
        Self {
            sums: vec![0.0; nodes],
            touched: vec![0; nodes + 1],
            count: 0,
            marks: vec![0; nodes],
        }
    }

    /// Adds each positive value to its node's sum.
    #[inline(always)]
    pub fn add(&mut self, terms: impl Iterator<Item = (u32, f32)>) {
        let mut count = self.count;
        for (node, value) in terms {
            // Whether a node is new cannot be predicted, so it is always written down.
            let sum = &mut self.sums[node as usize];
            self.touched[count] = node;
            count += usize::from(*sum == 0.0);
            *sum += value.max(f32::MIN_POSITIVE);
        }
        self.count = count;
    }

    /// Clears the sums, and returns those of the nodes that are `wanted`.
    #[inline(always)]
    pub fn take(&mut self, wanted: impl Fn(u32, u32) -> bool) -> Sparse {
        let (mut found, mut kept) = (vec![(0, 0.0); self.count], 0);
        for &node in &self.touched[..std::mem::take(&mut self.count)] {
            found[kept] = (node, std::mem::take(&mut self.sums[node as usize]));
            kept += usize::from(wanted(node, self.marks[node as usize]));
        }
        found.truncate(kept);
        found
    }

    pub fn mark(&mut self, nodes: impl IntoIterator<Item = u32>, mark: u32) {
        nodes.into_iter().for_each(|node| self.marks[node as usize] = mark);
    }
}

/// A number that is smaller for a larger value and, among equal values, for an earlier node.
#[inline(always)]
fn order(&(node, value): &(u32, f32)) -> u64 {
    let bits = value.to_bits();
    let descending = if bits >> 31 == 0 { bits ^ 0x7FFF_FFFF } else { bits };
    u64::from(descending) << 32 | u64::from(node)
}

/// The `count` largest entries, largest first.
pub fn largest(entries: &[(u32, f32)], count: usize) -> Sparse {
    let mut kept = entries.to_vec();
    // A sample gives a floor that few entries pass, which is far quicker than selecting among all.
    if entries.len() > 8 * count && count >= 32 {
        let mut sample: Vec<f32> = entries.iter().step_by(16).map(|entry| entry.1).collect();
        let floor = *sample.select_nth_unstable_by(count / 10, |a, b| b.total_cmp(a)).1;
        kept.retain(|entry| entry.1 >= floor);
        if kept.len() < count {
            kept = entries.to_vec();
        }
    }
    if count < kept.len() {
        kept.select_nth_unstable_by_key(count, order);
        kept.truncate(count);
    }
    kept.sort_unstable_by_key(order);
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_match_a_full_sort() {
        let entries: Sparse = (0..5000).map(|n| (n, (n * 7919 % 1000) as f32 - 990.0)).collect();
        let mut sorted = entries.clone();
        sorted.sort_by(|a, b| b.1.total_cmp(&a.1));
        for count in [0, 1, 40, 100, 5000, 6000] {
            assert_eq!(largest(&entries, count), sorted[..count.min(5000)]);
        }
    }
}
