// The JSON routes, as far as the pages read them. docs/monitoring.md describes them.

interface Site {
  role: "coordinator" | "local" | "board";
  may_work: boolean;
  grpc: { scheme: string; host: string | null; port: number; needs_token: boolean } | null;
  has_dashboard: boolean;
  has_opening: boolean;
}

/** Moves in modern notation, split by spaces, from a start. An empty FEN is the usual one. */
interface GameText {
  board: string;
  fen: string;
  moves: string;
}

/** A move of `review --json`. */
interface Verdict {
  ply: number;
  player: number;
  move: string;
  score: number;
  chance: number | null;
  proven: string | null;
  best: string;
  best_score: number;
  best_chance: number | null;
  best_proven: string | null;
  pv: string[];
  chance_lost: number;
  mistake: "inaccuracy" | "mistake" | "blunder" | null;
  punishment: string[];
  turning_point: boolean;
}

interface ReviewedGame {
  board: string;
  start: string;
  winner: number | null;
  moves: Verdict[];
  accuracy: (number | null)[];
  turning_points: number[];
  side_lines: ReviewedGame[];
}

interface JobView {
  id: number;
  kind: string;
  question: string;
  command: string | null;
  state: string;
  activity: string;
  priority: string;
  progress: number | null;
  checked: number;
  nodes: string;
  nodes_are: "the_result" | "the_work" | "some_work";
  nodes_per_second: number;
  units_per_second: number;
  seconds_left: number | null;
  result: string | null;
  headline: string | null;
  troubles: string[];
}

interface WorkerView {
  name: string;
  state: string;
  reason: string;
  is_lagging: boolean;
  threads: number;
  leases: number;
  answers: number;
  answers_per_second: number;
  silent_seconds: number | null;
  confirmed: number;
  quarantines: number;
}

interface Overview {
  jobs: JobView[];
  older_before: number | null;
  workers: WorkerView[];
  lost_workers: { name: string; time_ms: number; answers: number; units: number }[];
  workers_connected: number;
  threads: number;
  history: { time_ms: number; answers_per_second: number; nodes_per_second: number }[];
}

interface Tally {
  units: number;
  units_done: number;
  contributions: { worker: string; computed: number; checked: number }[];
}

/** A kind's script says what its question and its outcome are, what its tally has besides, and its findings. */
interface JobPage<Question = unknown, Outcome = unknown, Particulars = unknown, Findings = unknown> extends JobView {
  script: string | null;
  fen: string | null;
  game: GameText | null;
  drawing: string | null;
  findings: Findings | null;
  job: {
    question: Question;
    tally: (Tally & Particulars) | null;
    outcome: Outcome | null;
    so_far: Outcome | null;
    long_units: { unit: string; worker: string; memory: number; millionths: number }[];
  };
}
