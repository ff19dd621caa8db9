//! `engine`: the search behind a protocol, with no farm. Of a store it only reads the kept tables.

mod arena;
mod exact;
mod play;
mod qtp;
mod settings;
mod stdio;
mod uci;

use std::net::SocketAddr;
use std::time::Duration;

use clap::Args;
use clap::builder::PossibleValuesParser;
use qfarm_client::{Error, Result};
use qfarm_engine::InstructionSet;
use qfarm_kinds::games::{MAX_SIMULATED_WORKERS, MAX_THINKING_THREADS};
use qfarm_rules::{Board, MAX_WALLS};

use self::settings::Settings;
use crate::options::book::BookOptions;
use crate::options::farm::StoreOptions;
use crate::options::search::SearchOptions;
use crate::options::values::{address, from_one_to, parse_size, parse_time, up_to};

const ARENA_PORT: u16 = 7420;

#[derive(Args)]
#[command(after_help = "\
Examples:
  printf 'position startpos moves e2 e8\\ngo movetime 500\\n' | qfarm engine
  printf 'genmove black\\nshowboard\\n' | qfarm engine --protocol qtp
  qfarm engine --protocol arena --listen 0.0.0.0:7420 --threads 4

UCI: uci (or ugi), isready, setoption, ucinewgame, position, go, ponderhit, stop, query, quit.
QTP: see list_commands.")]
pub(crate) struct Arguments {
    /// The protocol: on standard input and output, or the arena's over HTTP
    #[arg(long, default_value = "uci", value_parser = PossibleValuesParser::new(["uci", "ugi", "qtp", "arena"]))]
    protocol: String,
    /// The board: 2 to 9 files by 3 to 9 ranks
    #[arg(long, value_name = "WxH", default_value = "9x9")]
    board: Board,
    /// Walls in each hand at the start, 0 to 20
    #[arg(long, value_name = "N", default_value = "10", value_parser = up_to(MAX_WALLS.into()))]
    walls: u32,
    /// Under QTP, the time for all of a player's moves in one game [default: 16 s for each file]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    game_time: Option<Duration>,
    /// For the arena: where to serve. Whoever reaches it can ask for moves [default: 127.0.0.1:7420]
    #[arg(long, value_name = "ADDR", value_parser = address)]
    listen: Option<SocketAddr>,
    /// For the arena: the time that a request and its reply lose on their way
    #[arg(long, value_name = "TIME", default_value = "50ms", value_parser = parse_time)]
    lag: Duration,
    /// For the arena: do not think on the opponent's time
    #[arg(long)]
    no_ponder: bool,
    #[command(flatten)]
    search: SearchOptions,
    #[command(flatten)]
    book: BookOptions,
    /// How many threads search
    #[arg(long, value_name = "N", default_value = "1", value_parser = from_one_to(MAX_THINKING_THREADS))]
    threads: u32,
    /// Search as a simulated farm of so many workers, on one thread; nodes are then each worker's
    #[arg(long, value_name = "N", value_parser = from_one_to(MAX_SIMULATED_WORKERS), conflicts_with_all = ["threads", "method"])]
    workers: Option<u32>,
    /// The most memory for the table, taken as needed
    #[arg(long, value_name = "SIZE", default_value = "256M", value_parser = parse_size)]
    memory: u64,
    /// Vector instructions: auto, portable, sse2, sse4.2, avx2, avx512 or neon
    #[arg(long, value_name = "NAME", env = "QFARM_SIMD", default_value = "auto")]
    simd: InstructionSet,
    #[command(flatten, next_help_heading = "The store whose kept tables it plays from")]
    store: StoreOptions,
}

pub(crate) async fn run(arguments: &Arguments) -> Result<()> {
    let &Arguments { board, walls, threads, memory, simd: instructions, .. } = arguments;
    let settings = Settings {
        board,
        walls: walls as u8,
        threads: threads as usize,
        memory: memory as usize,
        workers: arguments.workers.unwrap_or(0) as usize,
        lines: 1,
        ponders: false,
        instructions,
        search: arguments.search.clone(),
        book: arguments.book.open()?,
        store: arguments.store.path().ok().flatten(),
        book_margin: arguments.book.book_margin,
    };
    settings.search.guide.evaluation.check(board)?;
    match (arguments.protocol.as_str(), arguments.listen) {
        ("arena", listen) => {
            let address = listen.unwrap_or(([127, 0, 0, 1], ARENA_PORT).into());
            arena::run(
                settings,
                arena::Options { address, lag: arguments.lag, ponders: !arguments.no_ponder },
            )
            .await
        }
        (_, Some(_)) => Err(Error::usage("--listen is for --protocol arena")),
        ("qtp", None) => qtp::run(settings, arguments.game_time),
        (_, None) => uci::run(settings),
    }
}
