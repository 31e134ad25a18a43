import { PRINCIPAL_FIELDS } from '../../workspace/access.ts';
import { ANYTHING, BOOLEAN, INTEGER, listOf, mapOf, objectOf, oneOf, type Shape, TEXT, texts } from './shape.ts';

export const LOOKUP_KINDS = [
  'alert',
  'cluster',
  'cluster_policy',
  'dashboard',
  'instance_pool',
  'job',
  'metastore',
  'notification_destination',
  'pipeline',
  'query',
  'service_principal',
  'warehouse',
] as const;

/** They tell the Databricks CLI how to sign in. */
export const SIGN_IN_FIELDS = [
  'profile',
  'auth_type',
  'metadata_service_url',
  'client_id',
  'google_service_account',
  'azure_workspace_resource_id',
  'azure_client_id',
  'azure_tenant_id',
  'azure_environment',
  'azure_login_app_id',
];

export const WORKSPACE_PATHS = ['root_path', 'file_path', 'resource_path', 'artifact_path', 'state_path'];

export const permissionsOf = (level: Shape): Shape =>
  listOf(objectOf({ level, ...texts(...PRINCIPAL_FIELDS) }, 'level'));

const git = objectOf(texts('branch', 'origin_url', 'commit', 'bundle_root_path', 'actual_branch'));

const bundle = objectOf({
  ...texts('name', 'target', 'environment', 'mode', 'compute_id', 'cluster_id', 'engine', 'uuid'),
  databricks_cli_version: TEXT,
  force: BOOLEAN,
  git,
  terraform: objectOf(texts('exec_path')),
  deployment: objectOf({ fail_on_active_runs: BOOLEAN, lock: objectOf({ enabled: BOOLEAN, force: BOOLEAN }) }),
});

const variable = objectOf({
  type: oneOf('complex'),
  description: TEXT,
  default: ANYTHING,
  value: ANYTHING,
  lookup: objectOf(texts(...LOOKUP_KINDS)),
});

const artifact = objectOf({
  ...texts('path', 'build'),
  type: oneOf('whl', 'jar'),
  executable: oneOf('bash', 'sh', 'cmd'),
  dynamic_version: BOOLEAN,
  files: listOf(objectOf(texts('source', 'patched', 'remote_path'), 'source')),
});

const presets = objectOf({
  ...texts('name_prefix', 'trigger_pause_status'),
  pipelines_development: BOOLEAN,
  jobs_max_concurrent_runs: INTEGER,
  source_linked_deployment: BOOLEAN,
  artifacts_dynamic_version: BOOLEAN,
  tags: mapOf(TEXT),
});

const python = objectOf({ resources: listOf(TEXT), mutators: listOf(TEXT), venv_path: TEXT });

const experimental = objectOf({
  scripts: mapOf(TEXT),
  python,
  pydabs: objectOf({ enabled: BOOLEAN }),
  immutable_folder: BOOLEAN,
  python_wheel_wrapper: BOOLEAN,
  use_legacy_run_as: BOOLEAN,
  skip_artifact_cleanup: BOOLEAN,
  skip_name_prefix_for_schema: BOOLEAN,
  record_deployment_history: BOOLEAN,
});

/** The shape of a config file. The parts that come from the API are passed in, as they are slow to load. */
export function rootShape(resources: Shape, user: Shape): Shape {
  const overridable = {
    bundle,
    presets,
    resources,
    variables: mapOf(variable),
    artifacts: mapOf(artifact),
    permissions: permissionsOf(TEXT),
    run_as: objectOf(texts(...PRINCIPAL_FIELDS)),
    sync: objectOf({ paths: listOf(TEXT), include: listOf(TEXT), exclude: listOf(TEXT) }),
    workspace: objectOf({
      ...texts('host', 'account_id', 'workspace_id', ...SIGN_IN_FIELDS, ...WORKSPACE_PATHS),
      azure_use_msi: BOOLEAN,
      experimental_is_unified_host: BOOLEAN,
      current_user: user,
    }),
  };
  const targets = mapOf(
    objectOf({ ...overridable, ...texts('mode', 'compute_id', 'cluster_id'), default: BOOLEAN, git }),
  );
  return objectOf({
    ...overridable,
    targets,
    environments: targets,
    include: listOf(TEXT),
    scripts: mapOf(objectOf({ content: TEXT, env: mapOf(TEXT) })),
    definitions: ANYTHING,
    experimental,
    python,
  });
}
