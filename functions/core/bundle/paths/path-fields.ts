/** What a path must lead to. A `library` is uploaded apart from the synced files, and may not be built yet. */
export type PathKind = 'notebook' | 'file' | 'folder' | 'glob' | 'library' | 'dependency' | 'archive';

/** Within a job. */
export const TASKS: readonly string[] = ['tasks.*', 'tasks.*.for_each_task.task'];

const inTasks = (fields: Readonly<Record<string, PathKind>>): [string, PathKind][] =>
  TASKS.flatMap((task) =>
    Object.entries(fields).map(([field, kind]): [string, PathKind] => [`${task}.${field}`, kind]),
  );

/** The fields of each resource type that can name a file of the repository. */
export const PATH_FIELDS: ReadonlyMap<string, readonly (readonly [pattern: string, kind: PathKind])[]> = new Map([
  [
    'jobs',
    [
      ...inTasks({
        'notebook_task.notebook_path': 'notebook',
        'spark_python_task.python_file': 'file',
        'dbt_task.project_directory': 'folder',
        'sql_task.file.path': 'file',
        'alert_task.workspace_path': 'file',
        'ai_runtime_task.deployments.*.command_path': 'file',
        'ai_runtime_task.code_source_path': 'archive',
        'libraries.*.requirements': 'file',
        'libraries.*.whl|jar': 'library',
      }),
      ['environments.*.spec.dependencies.*', 'dependency'],
    ],
  ],
  [
    'pipelines',
    [
      ['libraries.*.notebook.path', 'notebook'],
      ['libraries.*.file.path', 'file'],
      ['libraries.*.glob.include', 'glob'],
      ['root_path', 'folder'],
      ['environment.dependencies.*', 'dependency'],
    ],
  ],
  ['apps', [['source_code_path', 'folder']]],
]);

/** With patterns that start at the top of the config. */
export const fieldsOfKind = (...kinds: readonly PathKind[]): (readonly [pattern: string, kind: PathKind])[] =>
  [...PATH_FIELDS].flatMap(([type, fields]) =>
    fields
      .filter(([, kind]) => kinds.includes(kind))
      .map(([pattern, kind]) => [`resources.${type}.*.${pattern}`, kind] as const),
  );
