//! A whole file into memory. A restart waits for this, so it takes every core.
//!
//! Most of the time goes in cache misses. Each step is a short loop of its own, so that they overlap.

use std::ops::Range;

use qfarm_rules::Position;
use rayon::prelude::*;
use smallvec::SmallVec;

use crate::bytes::Damage;
use crate::file::{AN_OWN_CHILD, BookFile, NOTHING, Stored, damaged};
use crate::graph::Book;
use crate::node::{Edge, Id, Node};
use crate::source::Page;

const BUCKETS_PER_TASK: u64 = 64;
/// Their nodes are in memory twice.
const TASKS_AT_ONCE: usize = 64;
const LINKS_PER_TASK: usize = 256;

/// A move that leads to a position of the book.
struct Link {
    parent: Id,
    edge: u8,
    /// The child is counted under this parent.
    is_own: bool,
}

/// Some nodes, numbered from 0.
#[derive(Default)]
struct Part {
    nodes: Vec<Node>,
    links: Vec<Link>,
}

impl Part {
    fn push(&mut self, Stored { page: Page { finding, report, .. }, unlisted, followers }: Stored) {
        let parent = self.nodes.len() as Id;
        let linked = (0..).zip(followers).filter(|&(_, &follower)| follower != NOTHING);
        self.links.extend(linked.map(|(edge, &follower)| Link {
            parent,
            edge,
            is_own: follower == AN_OWN_CHILD,
        }));
        self.nodes.push(Node {
            position: finding.position,
            edges: finding.moves.iter().map(|&(mv, own)| Edge { mv, own, child: None }).collect(),
            unlisted,
            rest: finding.rest,
            effort: finding.effort,
            value: report.value,
            parents: SmallVec::new(),
            owner: None,
            size: report.size,
        });
    }

    fn append(&mut self, Part { nodes, links }: Part) {
        let first = self.nodes.len() as Id;
        self.links
            .extend(links.into_iter().map(|link| Link { parent: first + link.parent, ..link }));
        self.nodes.extend(nodes);
    }
}

impl BookFile {
    /// The book as it was saved, values and all. It is for a file that this program has written.
    pub fn load(&self) -> Result<Book, Damage> {
        let Part { nodes, links } = self.read_all()?;
        let mut book = Book::of_nodes(nodes);
        let children: Option<Vec<Vec<Id>>> =
            links.par_chunks(LINKS_PER_TASK).map(|links| book.children_of(links)).collect();
        for (link, child) in links.iter().zip(children.ok_or_else(damaged)?.concat()) {
            book.node_mut(link.parent).edges[usize::from(link.edge)].child = Some(child);
            let child = book.node_mut(child);
            child.parents.push(link.parent);
            if link.is_own {
                child.owner = Some(link.parent);
            }
        }
        Ok(book)
    }

    fn read_all(&self) -> Result<Part, Damage> {
        let starts = (0..self.buckets()).step_by(BUCKETS_PER_TASK as usize);
        let tasks = starts.map(|start| start..self.buckets().min(start + BUCKETS_PER_TASK));
        let mut whole = Part { nodes: Vec::with_capacity(self.size() as usize), links: Vec::new() };
        for tasks in Vec::from_iter(tasks).chunks(TASKS_AT_ONCE) {
            let parts: Result<Vec<Part>, Damage> =
                tasks.par_iter().map(|buckets| self.read_part(buckets.clone())).collect();
            parts?.into_iter().for_each(|part| whole.append(part));
        }
        Ok(whole)
    }

    fn read_part(&self, buckets: Range<u64>) -> Result<Part, Damage> {
        let mut part = Part::default();
        self.for_each(buckets, |stored| {
            part.push(stored);
            Ok(())
        })?;
        Ok(part)
    }
}

impl Book {
    fn children_of(&self, links: &[Link]) -> Option<Vec<Id>> {
        let after = |link: &Link| {
            let parent = self.node(link.parent);
            parent.position.after(parent.edges[usize::from(link.edge)].mv).canonical()
        };
        let positions: Vec<Position> = links.iter().map(after).collect();
        positions.iter().map(|position| self.find(position)).collect()
    }
}
