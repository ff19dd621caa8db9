//! From the bytes of a certificate to its claims, a block at a time.

use std::collections::HashMap;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::rc::Rc;

use crate::Refusal;
use crate::rules::{Board, Cells, Layout, Position};

const MAGIC: [u8; 20] = *b"qfarm certificate 1\n";
/// Of a block, packed or not.
const MOST_BLOCK_BYTES: usize = 256 << 10;
/// About what a block in the cache takes beside its contents.
const OVERHEAD_BYTES: usize = 256;

/// Some positions of one layout, which differ only in the defender's cell.
#[derive(Clone, Copy)]
pub(crate) struct Claim {
    pub(crate) hands: [u8; 2],
    pub(crate) turn: usize,
    pub(crate) attacker: usize,
    pub(crate) defenders: Cells,
}

fn ensure(is_so: bool, otherwise: &str) -> Result<(), Refusal> {
    if is_so { Ok(()) } else { Err(Refusal::Malformed(otherwise.into())) }
}

fn take<const N: usize>(source: &mut impl Read) -> Result<[u8; N], Refusal> {
    let mut bytes = [0; N];
    source.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// The position, and who is said to win it.
pub(crate) fn read_header(file: &mut impl Read) -> Result<(Position, Option<usize>), Refusal> {
    ensure(take(file)? == MAGIC, "it does not begin with `qfarm certificate 1`")?;
    let [width, height, result] = take(file)?.map(usize::from);
    ensure((2..=9).contains(&width) && (3..=9).contains(&height), "its board is not 2x3 to 9x9")?;
    let board = Board { width, height };
    let layout = Layout::from_be_bytes(take(file)?);
    let hands = take(file)?;
    let [turn, pawns @ ..] = take::<3>(file)?.map(usize::from);
    let is_on_board = board.holds(layout) && pawns.iter().all(|&cell| cell < board.cells());
    ensure(is_on_board && turn < 2 && result < 3, "its header is out of range")?;
    Ok((Position { board, hands, layout, pawns, turn }, result.checked_sub(1)))
}

/// The order in which layouts are listed.
fn order(layout: Layout) -> (u32, Layout) {
    (layout.count_ones(), layout)
}

/// The claims of some layouts.
pub(crate) struct Block {
    bytes: Vec<u8>,
    claim_bytes: usize,
    /// Each layout, and where its claims are.
    entries: Vec<(Layout, Range<usize>)>,
}

impl Block {
    /// `None` at the end of a section.
    fn read(file: &mut impl Read, board: Board) -> Result<Option<Block>, Refusal> {
        let length = u32::from_le_bytes(take(file)?) as usize;
        if length == 0 {
            return Ok(None);
        }
        ensure(length <= MOST_BLOCK_BYTES, "a block is too long")?;
        let mut packed = vec![0; length];
        file.read_exact(&mut packed)?;
        let bytes = zstd::bulk::decompress(&packed, MOST_BLOCK_BYTES)
            .map_err(|why| Refusal::Malformed(format!("a block is damaged or too long ({why})")))?;
        let mut block =
            Block { bytes, claim_bytes: 4 + board.cells().div_ceil(8), entries: vec![] };
        let mut start = 0;
        while start < block.bytes.len() || block.entries.is_empty() {
            let mut head = &block.bytes[start..];
            let layout = Layout::from_be_bytes(take(&mut head)?);
            let count = usize::from(u16::from_le_bytes(take(&mut head)?));
            let claims = start + 18..start + 18 + count * block.claim_bytes;
            ensure(claims.end <= block.bytes.len(), "a block ends within its claims")?;
            let is_on_board = |claim: Claim| {
                claim.turn < 2
                    && claim.attacker < board.cells()
                    && claim.defenders >> board.cells() == 0
            };
            ensure(block.claims(&claims).all(is_on_board), "a claim is out of range")?;
            start = claims.end;
            block.entries.push((layout, claims));
        }
        Ok(Some(block))
    }

    fn claims(&self, bytes: &Range<usize>) -> impl Iterator<Item = Claim> {
        self.bytes[bytes.clone()].chunks(self.claim_bytes).map(|claim| Claim {
            hands: [claim[0], claim[1]],
            turn: claim[2].into(),
            attacker: claim[3].into(),
            defenders: claim[4..].iter().rfold(0, |cells, &byte| cells << 8 | Cells::from(byte)),
        })
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = (Layout, Vec<Claim>)> {
        self.entries.iter().map(|(layout, bytes)| (*layout, self.claims(bytes).collect()))
    }
}

/// The claims about one attacker, of which only some are in memory.
pub(crate) struct Section<F> {
    file: F,
    board: Board,
    /// The first layout of each block, and the block's offset.
    index: Vec<(Layout, u64)>,
    end: u64,
    cache: HashMap<usize, Rc<Block>>,
    cached_bytes: usize,
    most_cached_bytes: usize,
}

impl<F: Read + Seek> Section<F> {
    /// Reads through the section that begins where `file` stands.
    pub(crate) fn open(mut file: F, board: Board, cache_bytes: usize) -> Result<Self, Refusal> {
        let mut index = Vec::new();
        let mut last = None;
        loop {
            let offset = file.stream_position()?;
            let mut read_next = || {
                let Some(block) = Block::read(&mut file, board)? else { return Ok(None) };
                for &(layout, _) in &block.entries {
                    ensure(last.replace(order(layout)) < last, "its layouts are out of order")?;
                    ensure(board.holds(layout), "a layout's walls clash, or are off the board")?;
                }
                Ok(Some(block.entries[0].0))
            };
            match read_next() {
                Ok(Some(first)) => index.push((first, offset)),
                Ok(None) => break,
                Err(Refusal::Malformed(why) | Refusal::Unproved(why)) => {
                    return Err(Refusal::Malformed(format!(
                        "{why}, in the block at byte {offset}"
                    )));
                }
            }
        }
        let end = file.stream_position()?;
        let cache = HashMap::new();
        Ok(Section {
            file,
            board,
            index,
            end,
            cache,
            cached_bytes: 0,
            most_cached_bytes: cache_bytes,
        })
    }

    /// Leaves the file at the end of the section.
    pub(crate) fn close(mut self) -> Result<(), Refusal> {
        Ok(self.file.seek(SeekFrom::Start(self.end)).map(drop)?)
    }

    pub(crate) fn blocks(&self) -> usize {
        self.index.len()
    }

    pub(crate) fn offset(&self, number: usize) -> u64 {
        self.index[number].1
    }

    pub(crate) fn block(&mut self, number: usize) -> Result<Rc<Block>, Refusal> {
        if let Some(block) = self.cache.get(&number) {
            return Ok(block.clone());
        }
        if self.cached_bytes > self.most_cached_bytes {
            self.cache.clear();
            self.cached_bytes = 0;
        }
        self.file.seek(SeekFrom::Start(self.offset(number)))?;
        let changed = || Refusal::Malformed("it has changed while it was read".into());
        let mut block = Block::read(&mut self.file, self.board)?.ok_or_else(changed)?;
        block.bytes.shrink_to_fit();
        block.entries.shrink_to_fit();
        self.cached_bytes += OVERHEAD_BYTES + block.bytes.len() + size_of_val(&block.entries[..]);
        Ok(self.cache.entry(number).or_insert(Rc::new(block)).clone())
    }

    /// Those that are listed for `layout`.
    pub(crate) fn claims(&mut self, layout: Layout) -> Result<Vec<Claim>, Refusal> {
        let later = self.index.partition_point(|&(first, _)| order(first) <= order(layout));
        let Some(number) = later.checked_sub(1) else { return Ok(Vec::new()) };
        let block = self.block(number)?;
        let found = block.entries.binary_search_by_key(&order(layout), |entry| order(entry.0));
        Ok(found.map_or(Vec::new(), |at| block.claims(&block.entries[at].1).collect()))
    }
}
