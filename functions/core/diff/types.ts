import type { Json } from '../json.ts';

/** From weakest to strongest. A resource takes the strongest action that any of its fields calls for. */
export const ACTIONS = ['skip', 'resize', 'update', 'update_id', 'create', 'recreate', 'delete'] as const;
export type Action = (typeof ACTIONS)[number];

/** How to treat a field and all below it. */
export interface FieldRule {
  readonly onChange?: 'recreate' | 'update_id' | 'resize' | 'ignore';
  readonly onDrift?: 'ignore';
  readonly because: string;
}

/** By path pattern, such as `tasks[*].new_cluster.aws_attributes`. */
export type FieldRules = Readonly<Record<string, FieldRule>>;

export interface FieldChange {
  /** Such as `tasks[task_key='dry'].timeout_seconds` or `spark_conf['spark.executor.memory']`. */
  readonly path: string;
  readonly action: Action;
  /** The `because` of the rule that decided the action. */
  readonly reason?: string;
  /** Whether the bundle changed, or only the workspace did. */
  readonly origin: 'config' | 'drift';
  readonly applied?: Json;
  readonly wanted?: Json;
  readonly remote?: Json;
}

export interface ResourceDiff {
  readonly action: Action;
  /** Differences that are ignored are listed too, as `skip`. */
  readonly fields: readonly FieldChange[];
}
