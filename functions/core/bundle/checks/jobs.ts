import { formatFieldPath } from '../../field-path.ts';
import type { Context } from '../pass.ts';
import { TASKS } from '../paths/path-fields.ts';
import { COMPUTE_FIELDS, JOB_TASKS, namesCompute } from '../resources/compute.ts';
import { select } from '../value/edit.ts';
import { get, has, isOn, itemsOf, placeAt, primitiveOf, textAt, type Value } from '../value/value.ts';

/** A notebook task is not among them, because it falls back on serverless compute. */
const NEED_COMPUTE = ['python_wheel_task', 'dbt_task', 'spark_jar_task', 'spark_submit_task', 'spark_python_task'];

const CLUSTERS = [
  'resources.clusters.*',
  'resources.pipelines.*.clusters.*',
  'resources.jobs.*.job_clusters.*.new_cluster',
  ...JOB_TASKS.map((task) => `${task}.new_cluster`),
];

export function checkTaskCompute(config: Value, { report }: Context): void {
  for (const [job, [, , name]] of select(config, 'resources.jobs.*')) {
    const clusters = new Set(itemsOf(get(job, 'job_clusters')).map((cluster) => textAt(cluster, 'job_cluster_key')));
    for (const [task] of select(job, ...TASKS)) {
      const [subject, cluster] = [
        `the task "${textAt(task, 'task_key')}" of the job "${name}"`,
        textAt(task, 'job_cluster_key'),
      ];
      if (cluster && !clusters.has(cluster)) {
        const hint = report.didYouMean(cluster, clusters, 'Define it under job_clusters.');
        report.warn(
          placeAt(task, 'job_cluster_key'),
          `${subject} has the job_cluster_key "${cluster}", which is not defined`,
          hint,
        );
      }
      if (!namesCompute(task) && !has(task, 'notebook_task') && NEED_COMPUTE.some((kind) => has(task, kind))) {
        report.error(
          task.at,
          `${subject} has no cluster or environment to run on`,
          `Set one of: ${COMPUTE_FIELDS.join(', ')}.`,
        );
      }
    }
  }
}

export function checkSingleNodeClusters(config: Value, { report }: Context): void {
  for (const [cluster, path] of select(config, ...CLUSTERS)) {
    if (
      primitiveOf(get(cluster, 'num_workers')) !== 0 ||
      isOn(cluster, 'is_single_node') ||
      textAt(cluster, 'policy_id')
    ) {
      continue;
    }
    const isSetUp =
      textAt(cluster, ['spark_conf', 'spark.databricks.cluster.profile']) === 'singleNode' &&
      textAt(cluster, ['spark_conf', 'spark.master']).startsWith('local') &&
      textAt(cluster, 'custom_tags.ResourceClass') === 'SingleNode';
    if (isSetUp) continue;
    report.warn(
      placeAt(cluster, 'num_workers'),
      `${formatFieldPath(path)} has num_workers 0, but is not set up as a single node`,
      'Add "spark.databricks.cluster.profile: singleNode" and "spark.master: local[*]" to spark_conf, and "ResourceClass: SingleNode" to custom_tags.',
    );
  }
}
