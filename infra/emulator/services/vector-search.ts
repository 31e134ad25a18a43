import { MINUTE } from '../../../functions/core/clock.ts';
import { asText, type JsonObject, member, omit, pick, stringifyJson } from '../../../functions/core/json.ts';
import { invalid } from '../api-error.ts';
import { type Call, type Routes, required } from '../call.ts';
import { collectionRoutes, onRow } from '../collection.ts';
import { ifSet, objectIn } from '../documents.ts';
import { change, type Entity, type Row } from '../table.ts';
import { INDEXES, requireSchemaOf } from './namespace.ts';

export const SEARCH_ENDPOINTS: Entity = { type: 'vector_search_endpoints', noun: 'Vector search endpoint' };
/** Names of indexes that can no longer be read, but cannot yet be used again. */
const HELD_NAMES: Entity = { noun: 'Index name', ignoresCase: true };

const BASE = '/api/2.0/vector-search';
const PROVISION_MS = 10 * MINUTE;
const DELETE_MS = MINUTE;
const SPARK_TYPES: Readonly<Record<string, string>> = {
  integer: 'int',
  long: 'bigint',
  short: 'smallint',
  byte: 'tinyint',
};

const scaling = ({ body }: Call): JsonObject => ({ scaling_info: { requested_target_qps: body.target_qps } });

const budget = ({ body }: Call): JsonObject => ({
  budget_policy_id: body.budget_policy_id,
  effective_budget_policy_id: body.budget_policy_id,
});

function createEndpoint(call: Call): Row {
  const { world, user, body } = call;
  const endpoint = world.table(SEARCH_ENDPOINTS).addNew(required(call, 'name'), user, {
    ...pick(body, 'name', 'endpoint_type'),
    ...scaling(call),
    ...budget(call),
    id: world.random.uuid(),
    creator: user,
    creation_timestamp: world.now,
  });
  const inState = (state: string): JsonObject => ({ endpoint_status: { state } });
  world.transition(endpoint, inState('PROVISIONING'), PROVISION_MS, inState('ONLINE'));
  return endpoint;
}

/** Columns come back in order of name, with Spark's names for their types. */
function storedSchema(text: string): string {
  const columns = objectIn(text);
  if (!columns) return text;
  const sparkType = (name: string): string =>
    asText(columns[name]).replace(/\w+/g, (word) => member(SPARK_TYPES, word) ?? word);
  const names = Object.keys(columns).sort();
  return stringifyJson(Object.fromEntries(names.map((name) => [name, sparkType(name)])));
}

function createIndex(call: Call): Row {
  const { world, user, body } = call;
  const name = required(call, 'name');
  if (!/^\w+\.\w+\.\w+$/.test(name)) {
    throw invalid(`Invalid index name ${name}. It takes the form catalog.schema.table, in letters, digits and _.`);
  }
  if (world.table(HELD_NAMES).find(name)) throw invalid(`Index ${name} is currently pending deletion.`);
  world.table(SEARCH_ENDPOINTS).get(required(call, 'endpoint_name'));
  requireSchemaOf(world, name);
  const index = world.table(INDEXES).addNew(name, user, {
    index_subtype: 'HYBRID',
    ...body,
    direct_access_index_spec: ifSet(body.direct_access_index_spec, (spec) => ({
      ...spec,
      schema_json: spec.schema_json && storedSchema(asText(spec.schema_json)),
    })),
    creator: user,
  });
  world.transition(index, { status: { ready: false } }, PROVISION_MS, { status: { ready: true } });
  return index;
}

function removeIndex({ world, user }: Call, index: Row): void {
  if (world.table(HELD_NAMES).find(index.id)) throw invalid(`Index ${index.id} is currently pending deletion.`);
  const held = world.table(HELD_NAMES).add(index.id, user, {});
  change(index, { status: { ready: false, message: 'The index is being deleted.' } });
  world.eventually(index, DELETE_MS, () => {
    // Its schema may have gone first, and taken it along.
    if (world.table(INDEXES).find(index.id)) world.table(INDEXES).remove(index.id);
  });
  world.eventually(held, 2 * DELETE_MS, () => world.table(HELD_NAMES).remove(held.id));
}

export const vectorSearchRoutes: Routes = {
  ...collectionRoutes({
    path: `${BASE}/endpoints`,
    entity: SEARCH_ENDPOINTS,
    paging: { key: 'endpoints' },
    create: createEndpoint,
    update: (call, endpoint) => change(endpoint, scaling(call)),
  }),
  [`PATCH ${BASE}/endpoints/{name}/budget-policy`]: onRow(SEARCH_ENDPOINTS, (call, endpoint) => {
    change(endpoint, budget(call));
    return budget(call);
  }),
  ...collectionRoutes({
    path: `${BASE}/indexes`,
    entity: INDEXES,
    paging: { key: 'vector_indexes' },
    create: createIndex,
    remove: removeIndex,
    list: (call, docs) =>
      docs
        .filter((doc) => doc.endpoint_name === required(call, 'endpoint_name'))
        .map((doc) => omit(doc, 'status', 'delta_sync_index_spec', 'direct_access_index_spec')),
  }),
};
