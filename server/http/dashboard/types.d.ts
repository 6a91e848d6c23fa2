// What the API sends, as docs/openapi.yaml describes it, then the types that many modules share,
// and the part of Chart.js that is used.

type State = "ready" | "reserved" | "delayed" | "buried";
type Cause = "failed" | "released" | "timeout" | "disconnect" | "buried" | "expired" | "flushed" |
  "discarded";
type Outcome = "done" | "failed" | "deleted" | "flushed" | "retried" | "expired" | "discarded";
type Census = Record<State, number>;
type Totals =
  Record<"puts" | "deletes" | "failures" | "exhausted" | "expired" | "duplicates", number>;

/** By the keys in settings.js. One that is unset is null, or is left out. */
type Settings = Record<string, number | string | boolean | null | undefined>;

/** Of a tube or a pattern. */
interface SettingsReport {
  /** One that is lifted is "none". */
  own: Settings;
  in_effect: Settings;
  /** The tube or pattern that gives or lifts a setting. */
  from: Record<string, string>;
}

type Right = "put" | "work" | "inspect" | "operate";

interface Rights {
  rule: string;
  may: Right[];
  tubes: string[];
}

interface Problem {
  code: string;
  message: string;
  /** These two come with a bad parameter or setting. */
  parameter?: string;
  expected?: string;
}

interface Server {
  version: string;
  /** It changes with a restart or a new leader. */
  instance: string;
  time: string;
  uptime_ms: number;
  read_only: boolean;
  /** Null on a server without access rules. */
  rights: Rights | null;
  refusing_puts: Problem | null;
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
  /** These four are null while no tube has a history. */
  history_ms: number | null;
  max_history_bytes: number | null;
  history_jobs: number | null;
  history_bytes: number | null;
  history_failures: number | null;
  /** These two are null for a reader who may not see all tubes. */
  kept_keys: number | null;
  groups: number | null;
  tubes: number;
  connections: number;
  workers: number;
  totals: Totals;
}

interface Tube {
  name: string;
  jobs: Census;
  bytes: number;
  workers: number;
  held_back: "restoring" | "paused_all" | "paused" | "max_reserved" | "no_worker" | "rate" |
    "lane_max_reserved" | "ordered" | null;
  lanes: number | null;
  attention: ("held_back" | "failed_jobs" | "full")[];
  history_jobs: number;
  history_failures: number;
  next_job_wait_ms: number | null;
  pause_left_ms: number | null;
  settings: Settings;
  totals: Totals;
  mark: string;
}

interface Lane {
  lane: string | null;
  jobs: number;
  ready: number;
  reserved: number;
  held_back: "lane_max_reserved" | "ordered" | null;
}

interface Failure {
  cause: Cause;
  at: string;
  error_bytes: number;
  error_preview: string;
  error_headline: string;
  error_is_old: boolean;
}

interface Attempt {
  number: number;
  worker: string | null;
  started_at: string;
  length_ms: number;
  ending: Exclude<Cause, "expired" | "flushed" | "discarded"> | "running" | "done" | "retried" |
    "taken" | "interrupted";
  error: string | null;
}

interface JobBasics {
  id: number;
  tube: string;
  pri: number;
  key: string | null;
  lane: string | null;
  label: string | null;
  bytes: number;
  body_preview: string;
  body_lost: boolean;
  created_at: string;
  ttr_ms: number;
  worker: string | null;
  attempts: number;
  reserves: number;
  rule: Settings | null;
  failure: Failure | null;
  error_bytes: number;
  /** Lists leave it out. */
  last_attempts?: Attempt[];
}

interface Job extends JobBasics {
  state: State;
  due_at: string | null;
  expires_at: string | null;
  group: string | null;
  /** It stays after the wait. */
  wait_for: string | null;
  waiting: boolean;
  max_attempts: number;
  timeouts: number;
  releases: number;
  buries: number;
  kicks: number;
  mark: string;
}

interface Finished extends JobBasics {
  state: "finished";
  outcome: Outcome;
  finished_at: string;
  rerun_as: number | null;
}

type AnyJob = Job | Finished;

interface JobPage {
  jobs: AnyJob[];
  next: string | null;
  too_large: number;
}

interface Put {
  id: number;
  created: boolean;
  replaced?: true;
}

interface KeptKey {
  id: number;
  tube: string;
  key: string;
  until: string;
}

interface Schedule {
  name: string;
  tube: string;
  /** It has these two, or `every_ms`. */
  cron: string | null;
  tz: string | null;
  every_ms: number | null;
  missed: "once" | "skip";
  overlap: boolean;
  paused: boolean;
  from: "config" | null;
  /** Of its jobs, as the parameters that would give them. */
  options: Record<string, string>;
  last_at: string | null;
  last_job: number | null;
  last_result: "put" | "overlap" | "missed" | "duplicate" | "refused" | null;
  refusal: string | null;
  runs: number;
  skipped: number;
  refused: number;
  next_at: string | null;
  /** Lists leave it out. */
  next_times?: { at: string; local: string }[];
}

/** The jobs that were put with one `group`. Its census is of its members. */
interface JobGroup extends Census {
  name: string;
  members: number;
  waiting: number;
  /** Null for a reader who may not see all its tubes. */
  done: number | null;
  partial: boolean;
  /** Lists leave it out. */
  jobs?: Job[];
}

/** Of the jobs that a count has found alike. */
interface Group {
  key: string | null;
  count: number;
  finished: number;
  first_at: string;
  last_at: string;
  /** These three are of its latest job. */
  id: number;
  tube: string;
  error: string | null;
}

interface Count {
  count: number;
  finished: number;
  too_large: number;
  ungrouped: number;
  groups: Group[];
  mark: string;
}

/** What a change to many jobs did. A kick and a flush give only the count. */
interface Sweep {
  count: number;
  stopped?: string | null;
  no_body?: number;
  key_taken?: number;
  jobs?: { id: number; key: string }[];
}

interface Connection {
  id: string;
  address: string;
  worker: boolean;
  producer: boolean;
  waiting: boolean;
  idle_ms: number;
  using: string;
  watching: number;
  watched: string[];
  holding: number;
  held: number[];
}

type Series = "puts" | "deletes" | "failures" | State;

interface Trend extends Record<Series, number[]> {
  step_ms: number;
  end_at: string | null;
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

// The dashboard's own types.

type Child = Node | string | false | null;
type Query = Record<string, string | number | null | string[]>;

/** The jobs that a list shows, and that a change to all of them covers. */
interface Scope {
  /** Empty for all tubes. */
  tube: string;
  state: State | "live" | "finished" | "failures";
  filter: Query;
}

/** What to say after a change. One with details stays until it is dismissed. */
type Report = string | { text: string; details: Child[] };

/** What a page is given at each poll. */
interface Poll {
  server: Server;
  query: URLSearchParams;
  /** Ends the poll's requests once a newer poll has begun. */
  signal: AbortSignal;
  /** It changes with a restart and with each change from this tab. Older answers are then stale. */
  revision: string;
}

/** What the address after # shows. */
interface Page {
  title: string;
  element: HTMLElement;
  /** Fetches and draws. */
  update(poll: Poll): Promise<void>;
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
