//! A certificate: its sections side by side, each a layer's tracts, then their index, and on to the next layer.

use std::collections::VecDeque;

use qfarm_blobs::{BlobError, BlobName};
use qfarm_engine::solve::claims::Thesis;
use qfarm_engine::solve::shards::Layers;
use qfarm_proto::pb::{Answer, Certificate, CertificateSection, StoredLayer, Unit, Written};
use qfarm_rules::{Player, Position};

use super::chain::INDEX;
use super::ledger::{Ledger, Tag};
use crate::blobs::written;
use crate::plan::checked;
use crate::solving::certificate::{Strategy, claims_unit, samples_of};
use crate::solving::shards::index_unit;
use crate::{Demand, Past, of_unit};

/// A tract reaches over so many samples, which makes their sizes about even.
const SAMPLES_PER_TRACT: u64 = 16;
/// One message has to name them all.
const MOST_TRACTS: usize = 40_000;
/// Searches get shorter with each wall, so each layer's tracts have so many times the layouts, up to a limit.
const GROWTH_BY_SEARCH: u64 = 8;
const MOST_LAYOUTS_BY_SEARCH: u64 = 2048;

/// The results of one pass of a solve in shards.
pub(super) struct Solved {
    pub(super) shard_bytes: u64,
    /// From layer 1 on.
    pub(super) stored: Vec<StoredLayer>,
}

struct Section {
    thesis: Thesis,
    /// With none, its strategy is from searches.
    tables: Option<(Layers, Solved)>,
    /// The index of each layer that has ended.
    indices: Vec<BlobName>,
    /// By tract of the layer that is under way, its blob once it is written. Empty after the last.
    tracts: Vec<Option<BlobName>>,
    open: usize,
    /// What those have said of the next layer.
    samples: Vec<u128>,
    has_exits: bool,
}

/// Each with its number in its layer.
type Units = Vec<(usize, Unit)>;

impl Section {
    fn tract_layouts(&self, layer: usize) -> u64 {
        match &self.tables {
            Some((layers, solved)) => layers.tract_layouts(layer, solved.shard_bytes),
            None => GROWTH_BY_SEARCH.saturating_pow(layer as u32).min(MOST_LAYOUTS_BY_SEARCH),
        }
    }

    fn sample_one_in(&self, layer: usize) -> u64 {
        self.tract_layouts(layer).div_ceil(SAMPLES_PER_TRACT)
    }

    fn begin_layer(&mut self) -> Units {
        let layer = self.indices.len();
        let mut samples = std::mem::take(&mut self.samples);
        samples.sort_unstable();
        samples.dedup();
        let stride = (self.tract_layouts(layer) / self.sample_one_in(layer)) as usize;
        let stride = stride.max(samples.len().div_ceil(MOST_TRACTS));
        let bounds = Vec::from_iter(samples.into_iter().step_by(stride).skip(1));
        let firsts = [0].into_iter().chain(bounds.iter().copied());
        let lasts = bounds.iter().map(|next| next - 1).chain([u128::MAX]);

        let strategy = match &self.tables {
            Some((_, solved)) => Strategy::Tables(solved.stored.get(layer).cloned()),
            None => Strategy::Search,
        };
        let parents = self.indices.last().copied();
        let one_in = self.sample_one_in(layer + 1);
        let unit = |(first, last)| {
            claims_unit(&self.thesis, layer, first..=last, parents, strategy.clone(), one_in)
        };
        let units = Vec::from_iter(firsts.zip(lasts).map(unit).enumerate());
        self.tracts = vec![None; units.len()];
        self.open = units.len();
        self.has_exits = false;
        units
    }

    fn absorb(&mut self, number: usize, blob: BlobName, written: &Written) -> Units {
        if number != INDEX {
            self.tracts[number] = Some(blob);
            self.samples.extend(samples_of(written));
            self.has_exits |= written.has_exits;
            self.open -= 1;
            return Vec::from_iter((self.open == 0).then(|| (INDEX, index_unit(&self.tracts))));
        }
        self.indices.push(blob);
        self.tracts.clear();
        let has_walls =
            self.indices.len() <= crate::solving::walls_in_hands(&self.thesis.root).into();
        if self.has_exits && has_walls { self.begin_layer() } else { Vec::new() }
    }
}

pub(super) struct Certifier {
    sections: Vec<Section>,
    blobs: Vec<BlobName>,
    positions: u64,
    bytes: u64,
}

impl Certifier {
    /// For `winner`, or else a draw. `solved` gives the pass of an attacker, if there are tables.
    pub(super) fn new(
        position: &Position,
        winner: Option<Player>,
        solved: impl Fn(Player) -> Option<Solved>,
    ) -> Certifier {
        let section = |(attacker, thesis): (Player, Thesis)| Section {
            thesis,
            tables: solved(attacker).map(|solved| (Layers::new(&thesis.root), solved)),
            indices: Vec::new(),
            tracts: Vec::new(),
            open: 0,
            samples: Vec::new(),
            has_exits: false,
        };
        let sections = Thesis::all(position, winner).into_iter().map(section).collect();
        Certifier { sections, blobs: Vec::new(), positions: 0, bytes: 0 }
    }

    /// Says whether earlier runs have left all of it. A damaged blob that it comes upon counts as missing from then on.
    pub(super) fn replay(mut self, past: &dyn Past) -> Result<bool, BlobError> {
        let mut is_stored = true;
        for section in &mut self.sections {
            let mut due = VecDeque::from(section.begin_layer());
            while let Some((number, unit)) = due.pop_front() {
                let answer = past.answer(&unit);
                let Some((blob, written)) = answer.as_ref().and_then(|answer| written(answer).ok())
                else {
                    is_stored = false;
                    continue;
                };
                is_stored &= past.has_intact_blob(blob)?;
                due.extend(section.absorb(number, blob, written));
            }
        }
        Ok(is_stored)
    }

    pub(super) fn start(&mut self, solver: usize, ledger: &mut Ledger) {
        for (part, section) in self.sections.iter_mut().enumerate() {
            post(section.begin_layer(), Tag { solver, part, number: 0 }, ledger);
        }
    }

    pub(super) fn absorb(&mut self, tag: Tag, answer: &Answer, ledger: &mut Ledger) {
        let Some((blob, written)) = checked(written(answer)) else { return };
        self.blobs.push(blob);
        self.positions = self.positions.saturating_add(written.positions);
        self.bytes = self.bytes.saturating_add(written.bytes);
        post(self.sections[tag.part].absorb(tag.number, blob, written), tag, ledger);
    }

    pub(super) fn has_ended(&self) -> bool {
        self.sections.iter().all(|section| section.tracts.is_empty())
    }

    /// It releases none: the file is made from them.
    pub(super) fn blobs(&self) -> impl Iterator<Item = BlobName> {
        self.blobs.iter().copied()
    }

    /// As far as it is made.
    pub(super) fn certificate(&self) -> Certificate {
        let section = |section: &Section| CertificateSection {
            layers: section.indices.iter().flat_map(|index| index.to_bytes()).collect(),
        };
        let layers = self.sections.iter().map(|section| section.indices.len() as u32);
        Certificate {
            sections: self.sections.iter().map(section).collect(),
            is_whole: self.has_ended(),
            layers: layers.max().unwrap_or(0),
            positions: self.positions,
            bytes: self.bytes,
        }
    }
}

fn post(units: Units, of_section: Tag, ledger: &mut Ledger) {
    for (number, unit) in units {
        let demand = Demand::by(of_unit(&unit).algorithm());
        ledger.ask(Tag { number, ..of_section }, unit, demand).needs_blob = true;
    }
}
