import { asText, type JsonObject } from '../../functions/core/json.ts';

interface Recipe {
  readonly path: string;
  readonly idField: string;
  readonly body: (name: string) => JsonObject;
}

const recipe = (path: string, idField: string, nameField: string, rest: JsonObject = {}): Recipe => ({
  path,
  idField,
  body: (name) => ({ ...rest, [nameField]: name }),
});

const RECIPES = {
  alert: { path: '2.0/sql/alerts', idField: 'id', body: (name: string) => ({ alert: { display_name: name } }) },
  cluster: recipe('2.1/clusters/create', 'cluster_id', 'cluster_name', { spark_version: '15.4.x-scala2.12' }),
  cluster_policy: recipe('2.0/policies/clusters/create', 'policy_id', 'name'),
  dashboard: recipe('2.0/preview/sql/dashboards', 'id', 'name'),
  instance_pool: recipe('2.0/instance-pools/create', 'instance_pool_id', 'instance_pool_name', {
    node_type_id: 'i3.xlarge',
  }),
  job: recipe('2.2/jobs/create', 'job_id', 'name'),
  metastore: recipe('2.1/unity-catalog/metastores', 'metastore_id', 'name'),
  notification_destination: recipe('2.0/notification-destinations', 'id', 'display_name'),
  pipeline: recipe('2.0/pipelines', 'pipeline_id', 'name'),
  query: { path: '2.0/sql/queries', idField: 'id', body: (name: string) => ({ query: { display_name: name } }) },
  service_principal: recipe('2.0/preview/scim/v2/ServicePrincipals', 'applicationId', 'displayName'),
  warehouse: recipe('2.0/sql/warehouses', 'id', 'name'),
} satisfies Record<string, Recipe>;

export type LookupKind = keyof typeof RECIPES;

/** Creates the least that the API accepts, and returns the id that a lookup should find. */
export function addLookup(
  call: (method: string, path: string, body: JsonObject) => JsonObject,
  kind: LookupKind,
  name: string,
  fields: JsonObject = {},
): string {
  const { path, idField, body } = RECIPES[kind];
  return asText(call('POST', `/api/${path}`, { ...body(name), ...fields })[idField]);
}
