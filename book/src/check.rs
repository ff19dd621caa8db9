//! Finding what is wrong with a book.

use crate::finding::distinct_moves;
use crate::graph::Book;
use crate::node::Id;

impl Book {
    /// Each position whose value is not the negamax of its moves, or that lacks a move to a position of the
    /// book, or that differs from the same book as it is `rebuilt` from its findings.
    pub fn problems(&self, rebuilt: &Book) -> impl Iterator<Item = String> {
        let sizes = (self.size() != rebuilt.size()).then(|| {
            format!("it has {} positions, and its findings make {}", self.size(), rebuilt.size())
        });
        let of_nodes = (0..self.size() as Id).filter_map(move |id| {
            Some(format!("{:?}: {}", self.node(id).position, self.problem(id, rebuilt)?))
        });
        sizes.into_iter().chain(of_nodes)
    }

    fn problem(&self, id: Id, rebuilt: &Book) -> Option<String> {
        let node = self.node(id);
        let is_linked_wrongly = |&mv: &_| {
            let linked = node.edges.iter().find(|edge| edge.mv == mv).and_then(|edge| edge.child);
            linked != self.find(&node.position.after(mv).canonical())
        };
        let twin = rebuilt.find(&node.position).map(|twin| rebuilt.node(twin));
        if let Some(mv) = distinct_moves(&node.position).find(is_linked_wrongly) {
            Some(format!("{mv} does not lead to the position after it"))
        } else if node.value != self.negamax(id) {
            Some(format!(
                "it scores {}, and its moves make {}",
                node.value.score(),
                self.negamax(id).score()
            ))
        } else if twin
            .is_none_or(|twin| twin.value != node.value || twin.finding() != node.finding())
        {
            Some("it is not what its findings make".into())
        } else {
            None
        }
    }
}
