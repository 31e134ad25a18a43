import { captureSnapshot } from '../../functions/core/bundle/capture.ts';
import { resolveBundle } from '../../functions/core/bundle/resolve.ts';
import { NOTEBOOK, treeOf, workspaceOf } from '../core/bundle/read.ts';

const ROUNDS = 7;

const ROOT = `
bundle: {name: bench}
include: [resources/*.yml]
variables:
  catalog: {default: main}
  cluster: {type: complex, default: {spark_version: 15.4.x-scala2.12, node_type_id: m5.large, num_workers: 2}}
permissions: [{group_name: analysts, level: CAN_VIEW}]
targets:
  dev: {mode: development}
`;

const jobFile = (index: number): string => `
resources:
  jobs:
    job_${index}:
      name: job ${index} in \${bundle.target}
      schedule: {quartz_cron_expression: 0 0 3 * * ?, timezone_id: UTC}
      job_clusters:
        - job_cluster_key: main
          new_cluster: \${var.cluster}
      tasks:
        - task_key: load
          job_cluster_key: main
          notebook_task:
            notebook_path: ../src/load_${index}.py
            base_parameters:
              table: \${var.catalog}.raw.t${index}
        - task_key: next
          depends_on: [{task_key: load}]
          run_job_task:
            job_id: ${index > 0 ? `\${resources.jobs.job_${index - 1}.id}` : 1}
targets:
  dev:
    resources:
      jobs:
        job_${index}:
          tasks: [{task_key: load, timeout_seconds: 600}]
`;

export interface ResolveTiming {
  readonly jobs: number;
  /** Finding and parsing the files, in milliseconds. */
  readonly captureMs: number;
  /** From the snapshot to what is deployed. */
  readonly resolveMs: number;
}

/** Medians, for a bundle with a file and a notebook for each job. */
export async function timeResolving(): Promise<{ hundred: ResolveTiming; thousand: ResolveTiming; ratio: number }> {
  // Warmed up first, or compiling would count against the small bundle and flatter the ratio.
  await time(1000, 2);
  const [hundred, thousand] = [await time(100, ROUNDS * 10), await time(1000, ROUNDS)];
  return { hundred, thousand, ratio: thousand.resolveMs / hundred.resolveMs };
}

async function time(jobs: number, rounds: number): Promise<ResolveTiming> {
  const files = Array.from({ length: jobs }, (_, index) => [
    [`resources/job_${index}.yml`, jobFile(index)],
    [`src/load_${index}.py`, `${NOTEBOOK}print(${index})\n`],
  ]);
  const tree = treeOf({ 'databricks.yml': ROOT, ...Object.fromEntries(files.flat()) });
  const captures = await repeat(rounds, () => captureSnapshot(tree, ''));
  const snapshot = captures.result.value;
  const resolves = await repeat(rounds, () => resolveBundle(snapshot, { api: workspaceOf(), readBlob: tree.readBlob }));
  if (resolves.result.value?.resources.length !== jobs) throw new Error(JSON.stringify(resolves.result.diagnostics));
  return { jobs, captureMs: captures.ms, resolveMs: resolves.ms };
}

async function repeat<T>(rounds: number, work: () => Promise<T>): Promise<{ ms: number; result: T }> {
  const times: number[] = [];
  let result: T;
  for (let round = 0; round < rounds; round++) {
    const start = performance.now();
    result = await work();
    times.push(performance.now() - start);
  }
  return { ms: times.sort((a, b) => a - b)[rounds >> 1], result };
}
