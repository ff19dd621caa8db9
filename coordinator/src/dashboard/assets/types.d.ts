// The JSON routes, as far as the pages read them. docs/monitoring.md describes them.

interface JobView {
  id: number;
  kind: string;
  question: string;
  state: string;
  activity: string;
  priority: string;
  progress: number | null;
  checked: number;
  nodes: string;
  nodes_per_second: number;
  units_per_second: number;
  seconds_left: number | null;
  result: string | null;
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
  workers: WorkerView[];
  workers_connected: number;
  threads: number;
  history: { time_ms: number; answers_per_second: number; nodes_per_second: number }[];
}

interface Line {
  variation: string;
  score: number;
  proven: boolean;
  depth: number;
}

interface Checks {
  checked_by_another: number;
  checked_by_same: number;
  replayed: number;
}

interface Tally extends Checks {
  units: number;
  units_done: number;
  contributions: { worker: string; computed: number; checked: number }[];
  cross_check: { method: string; agreed: boolean; has_lines: boolean; units: number; units_done: number } | null;
  lines: (Checks & { move: string; nodes: string; done: number })[];
  depths: Line[];
}

interface Solution {
  board: string;
  fen: string;
  winner: string;
  method: string;
  move: string;
  depth: number;
  player1_not_before: number;
  player2_not_before: number;
  confirmation: string;
  attempts: unknown[];
}

interface Outcome {
  perft?: { nodes: string; lines: { move: string; nodes: string }[] };
  analyze?: { depth: number; lines: Line[] };
  solve?: { solutions: Solution[] };
}

interface JobPage extends JobView {
  board: string | null;
  fen: string | null;
  job: {
    question: { perft?: { method: string; total_only: boolean }; frontier?: { walls: number[] } };
    tally: Tally | null;
    outcome: Outcome | null;
    so_far: Outcome | null;
    long_units: { unit: string; worker: string; memory: number; millionths: number }[];
  };
}
