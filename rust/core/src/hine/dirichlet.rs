//! Sparse Dirichlet draws that survive tiny parameters.

use rand::RngExt;
use rand_distr::{Distribution, Exp1, Gamma};

use crate::random::Stream;

/// Scratch space for draws.
#[derive(Default)]
pub struct Dirichlet {
    entries: Vec<(u32, f32, f32)>,
}

impl Dirichlet {
    #[inline(always)]
    pub fn draw(
        &mut self,
        alpha: impl Iterator<Item = (u32, f32)>,
        floor: f32,
        random: &mut Stream,
    ) -> impl Iterator<Item = (u32, f32)> {
        self.entries.clear();
        let mut top = f32::MIN;
        self.entries.extend(alpha.map(|(k, a)| {
            let boost =
                if a < 1.0 { (-random.sample::<f32, _>(Exp1) / a).max(f32::MIN) } else { 0.0 };
            top = top.max(boost);
            (k, if a < 1.0 { a + 1.0 } else { a }, boost)
        }));
        let cutoff = (floor.ln() - 6.0).max(-87.0);
        self.entries.retain(|e| e.2 - top > cutoff);
        let (mut total, mut best) = (0.0, 0f32);
        for e in &mut self.entries {
            e.2 = (Gamma::new(e.1, 1.0).unwrap().sample(random) * (e.2 - top).exp())
                .max(f32::MIN_POSITIVE);
            total += e.2;
            best = best.max(e.2);
        }
        let least = (floor * total).min(best);
        self.entries.retain(|e| e.2 >= least);
        let total: f32 = self.entries.iter().map(|e| e.2).sum();
        self.entries.iter().map(move |e| (e.0, e.2 / total))
    }
}
