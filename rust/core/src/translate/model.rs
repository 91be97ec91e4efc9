//! A trained model, and the distances that it gives triples.

use fearless_simd::{dispatch, prelude::*};
use rayon::prelude::*;

use super::matrix::{Matrix, add_scaled};
use super::projection::Points;
use super::{Bonuses, End, Norm, Projection, Triple, group, triples};
use crate::dense::Table;
use crate::edges::EdgeList;
use crate::error::ensure;
use crate::{Job, Result};

#[derive(Debug, Clone, Copy)]
pub struct Model<'a> {
    entities: Table<'a>,
    translations: Table<'a>,
    projections: &'a [f32],
    projection: Projection,
    pub(super) norm: Norm,
    pub(super) bonuses: Option<&'a Bonuses>,
}

impl<'a> Model<'a> {
    /// The tables are those of [`super::Trained`].
    pub fn new(
        entities: Table<'a>,
        translations: Table<'a>,
        (projection, projections): (Projection, &'a [f32]),
        norm: Norm,
        bonuses: Option<&'a Bonuses>,
    ) -> Result<Self> {
        let dim = entities.width();
        ensure(translations.width() == dim, "entities and relations differ in width")?;
        ensure(
            projection.rows(dim).checked_mul(translations.values().len())
                == Some(projections.len()),
            "the projections do not fit the relations",
        )?;
        let fits = |bonuses: &Bonuses| bonuses.entities() == entities.rows();
        ensure(bonuses.is_none_or(fits), "the paths do not fit the entities")?;
        Ok(Self { entities, translations, projections, projection, norm, bonuses })
    }

    /// ‖P(h) + r − P(t)‖ for each edge, less any bonus.
    pub fn distances(&self, edges: &EdgeList, job: &Job) -> Result<Vec<f32>> {
        let sorted = self.by_relation(edges, job)?;
        let measure = |piece: &[(u32, Triple)]| {
            let frame = self.frame(piece[0].1.relation);
            let heads = piece.iter().map(|(_, triple)| triple.head);
            let tails = piece.iter().map(|(_, triple)| triple.tail);
            let mut found = Vec::with_capacity(piece.len());
            dispatch!(job.level, simd => {
                let queries = frame.queries(simd, heads, End::Tail);
                let tails = frame.project(simd, tails);
                for (row, &(_, triple)) in piece.iter().enumerate() {
                    let bonus = self.bonuses.map_or(0.0, |bonuses| bonuses.of(triple));
                    found.push(self.norm.distance(simd, queries.row(row), tails.row(row)) - bonus);
                }
            });
            job.check().map(|()| found)
        };
        let found = self.pieces(&sorted).map(measure).collect::<Result<Vec<_>>>()?;
        let mut distances = vec![0.0; sorted.len()];
        for ((edge, _), distance) in sorted.iter().zip(found.into_iter().flatten()) {
            distances[*edge as usize] = distance;
        }
        Ok(distances)
    }

    pub(super) fn nodes(&self) -> usize {
        self.entities.rows()
    }

    pub(super) fn triples<'e>(
        &self,
        edges: &EdgeList<'e>,
    ) -> Result<impl Iterator<Item = Triple> + Clone + use<'e>> {
        triples(edges, self.nodes(), self.translations.rows())
    }

    /// Each edge's position and triple, sorted by relation.
    pub(super) fn by_relation(&self, edges: &EdgeList, job: &Job) -> Result<Vec<(u32, Triple)>> {
        let numbered = (0..).zip(self.triples(edges)?);
        let keyed = numbered.map(|(edge, triple)| (triple.relation as usize, (edge, triple)));
        Ok(group(keyed, self.translations.rows(), job)?.0)
    }

    /// How many vectors to handle at once, so that they stay in the cache.
    pub(super) fn block(&self) -> usize {
        (32_768 / self.entities.width()).clamp(16, 1024)
    }

    /// Cuts what [`Model::by_relation`] gave into blocks of one relation.
    pub(super) fn pieces<'t>(
        &self,
        sorted: &'t [(u32, Triple)],
    ) -> rayon::vec::IntoIter<&'t [(u32, Triple)]> {
        let runs = sorted.chunk_by(|a, b| a.1.relation == b.1.relation);
        runs.flat_map(|run| run.chunks(self.block())).collect::<Vec<_>>().into_par_iter()
    }

    pub(super) fn frame(&self, relation: u32) -> Frame<'_> {
        let (dim, relation) = (self.entities.width(), relation as usize);
        let size = self.projection.rows(dim) * dim;
        Frame {
            model: self,
            translation: Matrix::from_values(self.translations.row(relation), dim),
            parameters: Matrix::from_values(&self.projections[relation * size..][..size], dim),
        }
    }
}

/// The entities as one relation sees them.
pub(super) struct Frame<'a> {
    model: &'a Model<'a>,
    translation: Matrix,
    parameters: Matrix,
}

impl Frame<'_> {
    /// P(x) for each entity, with room after them to fill the last quad.
    #[inline(always)]
    pub fn project<S: Simd>(
        &self,
        simd: S,
        entities: impl ExactSizeIterator<Item = u32>,
    ) -> Matrix {
        let (Model { entities: table, projection, .. }, count) = (self.model, entities.len());
        let capacity = count.next_multiple_of(super::norm::QUAD);
        let mut points = Points::new(capacity, table.width(), *projection);
        points.count = count;
        for (row, entity) in entities.enumerate() {
            points.values.values_mut(row).copy_from_slice(table.row(entity as usize));
        }
        projection.forward(simd, &self.parameters, &mut points);
        points.values
    }

    /// Where the relation leads from each anchor, when `end` is asked for.
    #[inline(always)]
    pub fn queries<S: Simd>(
        &self,
        simd: S,
        anchors: impl ExactSizeIterator<Item = u32>,
        end: End,
    ) -> Matrix {
        let mut queries = self.project(simd, anchors);
        for row in 0..queries.rows() {
            add_scaled(simd, queries.row_mut(row), end.direction(), &self.translation.lines);
        }
        queries
    }
}
