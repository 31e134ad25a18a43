import { captureSnapshot } from '../../functions/core/bundle/capture.ts';
import { resolveBundle } from '../../functions/core/bundle/resolve.ts';
import { NOTEBOOK, treeOf, workspaceOf } from '../core/bundle/read.ts';

const WARM_UP = 1;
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
  const [small, large] = [await benchOf(100), await benchOf(1000)];
  // The sizes take turns at equal amounts of work, so that a busy machine or a garbage collection hits both alike.
  const rounds: (readonly [ResolveTiming, ResolveTiming])[] = [];
  for (let round = 0; round < WARM_UP + ROUNDS; round++) rounds.push([await small(10), await large(1)]);
  const measured = rounds.slice(WARM_UP);
  const [hundred, thousand] = [medianOf(measured.map(([one]) => one)), medianOf(measured.map(([, one]) => one))];
  return { hundred, thousand, ratio: thousand.resolveMs / hundred.resolveMs };
}

async function benchOf(jobs: number): Promise<(times: number) => Promise<ResolveTiming>> {
  const files = Array.from({ length: jobs }, (_, index) => [
    [`resources/job_${index}.yml`, jobFile(index)],
    [`src/load_${index}.py`, `${NOTEBOOK}print(${index})\n`],
  ]);
  const tree = treeOf({ 'databricks.yml': ROOT, ...Object.fromEntries(files.flat()) });
  const capture = () => captureSnapshot(tree, '');
  const { value: snapshot } = await capture();
  const resolve = () => resolveBundle(snapshot, { api: workspaceOf(), readBlob: tree.readBlob });
  const { value, diagnostics } = await resolve();
  if (value?.resources.length !== jobs) throw new Error(JSON.stringify(diagnostics));
  return async (times) => ({ jobs, captureMs: await meanMs(times, capture), resolveMs: await meanMs(times, resolve) });
}

async function meanMs(times: number, work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  for (let done = 0; done < times; done++) await work();
  return (performance.now() - start) / times;
}

function medianOf(timings: readonly ResolveTiming[]): ResolveTiming {
  const median = (key: keyof ResolveTiming): number =>
    timings.map((timing) => timing[key]).sort((a, b) => a - b)[timings.length >> 1];
  return { jobs: median('jobs'), captureMs: median('captureMs'), resolveMs: median('resolveMs') };
}
