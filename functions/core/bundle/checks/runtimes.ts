import { referencesIn } from '../../reference-syntax.ts';
import type { Context } from '../pass.ts';
import { localLibraries } from '../paths/libraries.ts';
import { get, itemsOf, textAt, textOf, type Value } from '../value/value.ts';

/** Before 13.1 a cluster cannot install a library from the workspace's files. */
const TOO_OLD = /^((\d|1[0-2])\.(\d+|x)|13\.0)\b/;

/** Only clusters that the bundle defines are known here. */
export function checkRuntimes(config: Value, context: Context): void {
  for (const { type, name, field } of localLibraries(config, context)) {
    if (type !== 'jobs' || field.at(-3) !== 'libraries') continue;
    const job = get(config, ['resources', type, name]);
    const task = get(job, field.slice(0, -3));
    const version = get(clusterOf(task, job, config), 'spark_version');
    if (!version || !TOO_OLD.test(textOf(version))) continue;
    context.report.error(
      version.at,
      `the task "${textAt(task, 'task_key')}" of the job "${name}" has local libraries, which ${textOf(version)} cannot install`,
      'Use Databricks Runtime 13.3 or later.',
    );
  }
}

function clusterOf(task: Value | undefined, job: Value | undefined, config: Value): Value | undefined {
  const key = textAt(task, 'job_cluster_key');
  const shared = itemsOf(get(job, 'job_clusters')).find((cluster) => textAt(cluster, 'job_cluster_key') === key);
  const [existing] = referencesIn(textAt(task, 'existing_cluster_id'));
  return get(task, 'new_cluster') ?? get(shared, 'new_cluster') ?? (existing && get(config, existing.path.slice(0, 3)));
}
