import { keySegment } from './deployment-id.ts';

/** Names a run's objects. The id sorts by run number, and stays unique even if the numbering starts again. */
export interface RunPointer {
  readonly deployment: string;
  readonly run: string;
}

export interface PullPointer {
  readonly repo: string;
  readonly number: number;
}

const ofRun = ({ deployment, run }: RunPointer): string => `${deployment}/${run}`;
const ofPull = ({ repo, number }: PullPointer): string => `${keySegment(repo)}/${number}`;

/** The bucket's layout. The comments name each key's writers and readers, which the roles are cut to. */
export const keys = {
  /** Written by webhook and requests; read by them, planner and files. */
  blob: (id: string) => `blobs/${id}`,
  /** Written by webhook and requests; read by them and planner. */
  snapshot: (hash: string) => `snapshots/${hash}.json`,
  /** Written by webhook and requests; read by them and planner. */
  listing: (hash: string) => `listings/${hash}.json`,
  /** What a recipe came to, for one repository by its forge id. Written and read by planner. */
  outputs: (owner: string, fingerprint: string) => `artifacts/${keySegment(owner)}/builds/${fingerprint}.json`,
  /** Written by planner; read by it and files. */
  output: (owner: string, digest: string) => `artifacts/${keySegment(owner)}/files/${digest}`,
  /** Written and read by planner, and by one build through the links that the planner signs. */
  build: (id: string, part: string) => `builds/${id}/${part}`,
  /** Written and read by webhook and requests. */
  ref: (repo: string, ref: string) => `refs/${keySegment(repo)}/${keySegment(ref)}.json`,
  /** Written by webhook and requests; read by all. */
  desired: (deployment: string) => `desired/${deployment}.json`,
  /** Written by webhook and requests; read by them, planner, reporter and page. */
  approval: (deployment: string, fingerprint: string) => `approvals/${deployment}/${fingerprint}.json`,
  /** Written by planner; read by all but apply and files. */
  deployment: (deployment: string) => `deployments/${deployment}.json`,
  /** Written and read by planner alone: it holds config, and so secrets. */
  state: (deployment: string) => `state/${deployment}.json`,
  /** Written and read by planner. */
  claims: (host: string) => `claims/${keySegment(host)}.json`,
  /** Written by planner; read by it, apply and files alone: it holds config, and so secrets. */
  plan: (pointer: RunPointer, attempt: number) => `plans/${ofRun(pointer)}/plan-${attempt}.json`,
  /** Written and read by planner alone. */
  checkpoint: (owner: string) => `plans/${owner}/reads.json`,
  /** Written by planner; read by all. */
  planView: (pointer: RunPointer, attempt: number) => `runs/${ofRun(pointer)}/plan-${attempt}.json`,
  /** Written by planner; read by all. */
  endedRun: (pointer: RunPointer) => `runs/${ofRun(pointer)}/run.json`,
  /** Written by apply, files, planner (to close it) and sweeper (for a dead letter); read by all. */
  change: (pointer: RunPointer, offset: number) => `runs/${ofRun(pointer)}/changes/${offset}.json`,
  /** Written by webhook and requests; read by them, planner, reporter, sweeper and page. */
  preview: (pointer: PullPointer) => `previews/${ofPull(pointer)}/preview.json`,
  /** Written by planner and sweeper (for a dead letter); read by webhook, requests, reporter and page. */
  previewPlan: (pointer: PullPointer, round: string, index: number) =>
    `previews/${ofPull(pointer)}/${round}/${index}.json`,
  /** Written by reporter; read by it, webhook and requests. */
  posted: (pointer: PullPointer) => `previews/${ofPull(pointer)}/posted.json`,
  /** Written by webhook and requests; read by reporter. */
  merges: (deployment: string) => `previews/merged/${deployment}.json`,
  /** Written by planner; read by it, reporter and sweeper. */
  drift: (deployment: string) => `drift/${deployment}.json`,
  /** Written by webhook, requests and sweeper; read by reporter. */
  notice: (id: string) => `notices/${id}.json`,
  /** Written and read by reporter. */
  alerted: (id: string) => `alerts/${id}.json`,
  /** Written by every function that reads a queue. */
  rejected: (id: string) => `rejected/${id}.json`,
  /** Written by every function that a probe is sent to. */
  probe: (id: string, queue: string) => `probes/${id}/${queue}.json`,
  /** Written by reporter; read by it and page. */
  linkKey: () => 'keys/links.json',
};

/** History, which the bucket lets go after a while. Nothing that a later run needs is under these. */
export const EXPIRING_PREFIXES = [
  'builds/',
  'plans/',
  'runs/',
  'previews/',
  'notices/',
  'alerts/',
  'rejected/',
  'probes/',
] as const;

/** The deployments whose keys `list` returned under a prefix such as `desired/`. */
export const deploymentsIn = (listed: readonly string[]): string[] =>
  listed.map((key) => key.slice(key.indexOf('/') + 1, -'.json'.length));
