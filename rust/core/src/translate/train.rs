//! The trainer that every model shares.

use fearless_simd::dispatch;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::batch::Relation;
use super::bucket::{BucketTrainer, Version};
use super::matrix::{Learned, Matrix, randomise};
use super::path_loss::PathLoss;
use super::paths::PathFinder;
use super::schedule::{Bucket, Entities, Plan, Tiling};
use super::{Composition, Loss, Norm, Projection, Triple, group, triples};
use crate::edges::EdgeList;
use crate::error::ensure;
use crate::random::{Stream, stream};
use crate::{Job, Result};

/// Rows in one share of work on a whole table.
const ROWS: usize = 1 << 10;

/// What each random stream is for.
enum Purpose {
    Numbering,
    Entities,
    Relations,
    Plan,
    Bucket,
    Paths,
}

#[derive(Debug, Clone, Copy)]
pub struct Settings {
    pub dim: usize,
    pub projection: Projection,
    pub norm: Norm,
    pub loss: Loss,
    pub margin: f32,
    pub negatives: usize,
    pub epochs: usize,
    /// The length of a vector's first step, in units of the radius.
    pub learning_rate: f32,
    /// PTransE's composition, and the weight of its loss.
    pub paths: Option<(Composition, f32)>,
    pub seed: u64,
}

impl Settings {
    /// The Euclidean length that vectors are expected to have.
    pub(super) fn radius(&self) -> f32 {
        match (self.loss, self.norm) {
            (Loss::Margin, _) => 1.0,
            (_, Norm::L1) => self.margin / (self.dim as f32).sqrt(),
            (_, Norm::L2) => self.margin,
        }
    }

    /// The same for a single coordinate.
    pub(super) fn unit(&self) -> f32 {
        self.radius() / (self.dim as f32).sqrt()
    }

    fn stream(&self, purpose: Purpose, step: usize, place: usize) -> Stream {
        stream(self.seed, &[purpose as u64, step as u64, place as u64])
    }
}

/// Rows of `dim` values. A node or relation with no triples has zeros for its vector.
#[derive(Debug)]
pub struct Trained {
    pub entities: Vec<f32>,
    pub translations: Vec<f32>,
    /// [`Projection::rows`] rows for each relation.
    pub projections: Vec<f32>,
}

/// Trains on every edge as a triple. Progress is counted in triples.
pub fn train(
    edges: &EdgeList,
    relations: usize,
    settings: &Settings,
    job: &Job,
) -> Result<Trained> {
    ensure((1..=1 << 14).contains(&settings.dim), "dim is out of range")?;
    ensure((1..=1 << 12).contains(&settings.negatives), "negatives is out of range")?;
    ensure(relations <= 1 << 16, "too many relations")?;
    let given = triples(edges, edges.nodes, relations)?;
    let (rows, count) = number_entities(given.clone(), edges.nodes, settings, job)?;
    let renumbered = given.map(|Triple { relation, head, tail }| {
        let (head, tail) = (rows[head as usize], rows[tail as usize]);
        (relation as usize, Triple { relation, head, tail })
    });
    let (triples, sizes) = group(renumbered, relations, job)?;
    ensure(!triples.is_empty(), "there are no triples")?;

    let mut entities = start_entities(count, settings, job)?;
    let mut relations = start_relations(&sizes, settings, job)?;
    run_epochs(&triples, &mut entities, &mut relations, settings, job)?;

    let mut vectors = vec![0.0; edges.nodes * settings.dim];
    vectors.par_chunks_mut(settings.dim).zip(rows).try_for_each(|(vector, row)| {
        if row != u32::MAX {
            vector.copy_from_slice(entities.vectors.values(row as usize));
        }
        job.check()
    })?;
    Ok(Trained {
        entities: vectors,
        translations: relations.iter().flat_map(|r| r.translation.values.to_values()).collect(),
        projections: relations.iter().flat_map(|r| r.projection.values.to_values()).collect(),
    })
}

/// Gives each node that has a triple a row, in random order, and the others `u32::MAX`.
fn number_entities(
    triples: impl Iterator<Item = Triple>,
    nodes: usize,
    settings: &Settings,
    job: &Job,
) -> Result<(Vec<u32>, usize)> {
    let mut rows = vec![u32::MAX; nodes];
    for triple in triples {
        (rows[triple.head as usize], rows[triple.tail as usize]) = (0, 0);
        job.check()?;
    }
    let mut linked: Vec<_> = rows.iter_mut().filter(|row| **row == 0).collect();
    linked.shuffle(&mut settings.stream(Purpose::Numbering, 0, 0));
    let count = linked.into_iter().zip(0..).map(|(place, row)| *place = row).count();
    Ok((rows, count))
}

fn start_entities(count: usize, settings: &Settings, job: &Job) -> Result<Entities> {
    let mut vectors = Matrix::zeros(count, settings.dim);
    let stride = vectors.stride;
    vectors.lines.par_chunks_mut(ROWS * stride).enumerate().try_for_each(|(at, rows)| {
        let mut random = settings.stream(Purpose::Entities, 0, at);
        for row in rows.chunks_exact_mut(stride) {
            randomise(row, settings.dim, settings.unit(), &mut random);
        }
        job.check()
    })?;
    Ok(Entities { vectors, squares: vec![0.0; count] })
}

fn start_relations(sizes: &[usize], settings: &Settings, job: &Job) -> Result<Vec<Relation>> {
    let (dim, mut random) = (settings.dim, settings.stream(Purpose::Relations, 0, 0));
    let start = |&size: &usize| {
        let mut translation = Matrix::zeros(1, dim);
        if size > 0 {
            randomise(&mut translation.lines, dim, settings.unit(), &mut random);
        }
        let projection = Learned::new(settings.projection.start(dim, &mut random));
        job.check().map(|()| Relation { translation: Learned::new(translation), projection })
    };
    sizes.iter().map(start).collect()
}

/// `triples` are sorted by relation.
fn run_epochs(
    triples: &[Triple],
    entities: &mut Entities,
    relations: &mut [Relation],
    settings: &Settings,
    job: &Job,
) -> Result<()> {
    let tiling = Tiling::new(entities.squares.len(), triples.len(), relations.len());
    let rounds = tiling.parts - 1;
    let finder = settings
        .paths
        .map(|_| PathFinder::new(triples.iter().copied(), entities.squares.len(), job));
    let finder = finder.transpose()?;
    let mut path_loss = settings.paths.map(|(kind, weight)| PathLoss::new(kind, weight, settings));
    let prepare = |epoch| {
        let plan = Plan::new(tiling, triples, settings.stream(Purpose::Plan, epoch, 0), job)?;
        let random = settings.stream(Purpose::Paths, epoch, 0);
        let paths =
            finder.as_ref().map(|finder| finder.sample(triples, random, job)).transpose()?;
        Ok((plan, paths.unwrap_or_default()))
    };
    let mut prepared = prepare(0);
    for epoch in 0..settings.epochs {
        let (mut plan, paths) = prepared?;
        let mut paths = paths.chunks(paths.len().div_ceil(rounds).max(1));
        let run_rounds = || {
            for round in 0..rounds {
                let step = epoch * rounds + round;
                let done = step as f32 / (settings.epochs as f32 * rounds as f32);
                let rate = settings.learning_rate * (1.0 - done);
                run_round(plan.round(round + 1, entities), relations, settings, step, rate, job)?;
                if let (Some(loss), Some(paths)) = (&mut path_loss, paths.next()) {
                    loss.descend(paths, relations, rate, job)?;
                }
            }
            Ok(())
        };
        let trained;
        (trained, prepared) = rayon::join(run_rounds, || prepare(epoch + 1));
        trained?;
    }
    Ok(())
}

/// Trains the buckets side by side, then makes each relation the weighted mean of their versions.
fn run_round(
    buckets: Vec<Bucket>,
    relations: &mut [Relation],
    settings: &Settings,
    step: usize,
    rate: f32,
    job: &Job,
) -> Result<()> {
    let train = |(place, bucket)| {
        let random = settings.stream(Purpose::Bucket, step, place);
        let mut trainer = BucketTrainer::new(settings, rate, random);
        Ok((place, dispatch!(job.level, simd => trainer.run(simd, bucket, relations, job))?))
    };
    let trained = buckets.into_iter().enumerate().par_bridge().map(train);
    let mut trained = trained.collect::<Result<Vec<_>>>()?;
    trained.sort_by_key(|(place, _)| *place);
    let mut totals = vec![0; relations.len()];
    for version in trained.into_iter().flat_map(|(_, versions)| versions) {
        totals[version.relation] += version.triples;
        let share = version.triples as f32 / totals[version.relation] as f32;
        let (mean, Version { parameters, .. }) = (&mut relations[version.relation], version);
        dispatch!(job.level, simd => {
            mean.translation.approach(simd, &parameters.translation, share);
            mean.projection.approach(simd, &parameters.projection, share);
        });
        job.check()?;
    }
    Ok(())
}
