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
  nodes_are: "the_result" | "the_work" | "some_work";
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

interface Tally {
  units: number;
  units_done: number;
  contributions: { worker: string; computed: number; checked: number }[];
}

/** A kind's script says what its question and its outcome are, and what its tally has besides. */
interface JobPage<Question = unknown, Outcome = unknown, Particulars = unknown> extends JobView {
  script: string | null;
  fen: string | null;
  drawing: string | null;
  job: {
    question: Question;
    tally: (Tally & Particulars) | null;
    outcome: Outcome | null;
    so_far: Outcome | null;
    long_units: { unit: string; worker: string; memory: number; millionths: number }[];
  };
}
