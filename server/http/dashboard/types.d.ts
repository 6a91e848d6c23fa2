// What the API sends, as docs/openapi.yaml describes it, and the part of Chart.js that is used.

type State = "ready" | "reserved" | "delayed" | "buried";
type Census = Record<State, number>;
type Totals = Record<"puts" | "deletes" | "failures" | "exhausted", number>;

/** By the keys in settings.js. One that is unset is null, or is left out. */
type Settings = Record<string, number | string | null | undefined>;

interface Server {
  version: string;
  time: string;
  uptime_ms: number;
  read_only: boolean;
  refusing_puts: { code: string; message: string } | null;
  pause_left_ms: number | null;
  jobs: Census;
  bytes: number;
  /** These five are null without --max-disk. */
  bytes_in_memory: number | null;
  bytes_on_disk: number | null;
  max_disk_bytes: number | null;
  body_wait_ms: number | null;
  lost_bodies: number | null;
  binlog_bytes: number | null;
  tubes: number;
  workers: number;
  totals: Totals;
}

interface Tube {
  name: string;
  jobs: Census;
  bytes: number;
  watchers: number;
  next_job_wait_ms: number | null;
  pause_left_ms: number | null;
  settings: Settings;
  totals: Totals;
  mark: string;
}

interface Failure {
  cause: "failed" | "released" | "timeout" | "disconnect" | "buried";
  at: string;
  error_bytes: number;
  error_preview: string;
}

interface Job {
  id: number;
  tube: string;
  state: State;
  pri: number;
  key: string | null;
  bytes: number;
  body_preview: string;
  body_lost: boolean;
  created_at: string;
  due_at: string | null;
  ttr_ms: number;
  worker: string | null;
  attempts: number;
  max_attempts: number;
  rule: Settings | null;
  failure: Failure | null;
  reserves: number;
  timeouts: number;
  releases: number;
  buries: number;
  kicks: number;
  mark: string;
}

interface ClusterNode {
  name: string;
  role: "leader" | "follower" | "loading" | "lost";
  address: string;
  version: string;
  lag: number;
  connections: number;
}

interface EtcdMember {
  url: string;
  role: "leader" | "follower";
  version: string | null;
  database_bytes: number;
  quota_bytes: number;
  error: string | null;
}

interface Cluster {
  name: string;
  node: string;
  leader: string | null;
  term: number;
  bytes: number;
  max_bytes: number;
  log_bytes: number;
  nodes: ClusterNode[];
  etcd: EtcdMember[];
}

/** A job as it was shown. A change to it is refused once it has left that state. */
type SeenJob = Pick<Job, "id" | "state" | "mark">;

/** What the address after # shows. */
interface Page {
  title: string;
  element: HTMLElement;
  /** Fetches and draws, given the address's current query. */
  update(server: Server, query: URLSearchParams): Promise<void>;
  /** For a page that can be drawn also while there is no leader. */
  showCluster?(cluster: Cluster): void;
  close?(): void;
}

declare class Chart {
  static defaults: { font: { family: string } };
  constructor(canvas: HTMLElement, configuration: object);
  data: { datasets: object[] };
  options: { scales: Record<"x" | "y", { min?: number; max?: number; ticks: any; grid: any }> };
  update(): void;
  destroy(): void;
}
