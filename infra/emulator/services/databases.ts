import { MINUTE } from '../../../functions/core/clock.ts';
import { asObject, asText, type JsonObject, omit, pick } from '../../../functions/core/json.ts';
import { ApiError, badRequest } from '../api-error.ts';
import { argument, type Call, flag, type Routes, required } from '../call.ts';
import { collectionRoutes } from '../collection.ts';
import { applyMask, ifSet } from '../documents.ts';
import { change, type Entity, type Row } from '../table.ts';
import type { World } from '../world.ts';
import { SYNCED_TABLES } from './namespace.ts';

export const DATABASE_INSTANCES: Entity = { type: 'database_instances', noun: 'Database instance' };
const DATABASE_CATALOGS: Entity = { type: 'database_catalogs', noun: 'Database catalog', ignoresCase: true };

const BASE = '/api/2.0/database';
const START_MS = 3 * MINUTE;
const UPDATE_MS = MINUTE;

/** Each is accepted on write, and read back only as `effective_…`. */
const SETTING_DEFAULTS: JsonObject = {
  node_count: 1,
  retention_window_in_days: 7,
  stopped: false,
  enable_readable_secondaries: false,
  enable_pg_native_login: false,
  custom_tags: undefined,
  usage_policy_id: undefined,
};
const WRITE_ONLY_SPEC = [
  'accelerated_sync',
  'create_database_objects_if_missing',
  'existing_pipeline_id',
  'new_pipeline_spec',
];

function configure(world: World, instance: Row, sent: JsonObject, state: string, ms: number): void {
  instance.hidden.settings = sent;
  const effective = Object.entries(SETTING_DEFAULTS).map(([name, usual]) => [`effective_${name}`, sent[name] ?? usual]);
  change(instance, { ...Object.fromEntries(effective), capacity: sent.capacity, effective_capacity: sent.capacity });
  world.transition(instance, { state }, ms, { state: sent.stopped ? 'STOPPED' : 'AVAILABLE' });
}

function createInstance(call: Call): Row {
  const { world, user, body } = call;
  const name = required(call, 'name');
  world.requireParent(DATABASE_INSTANCES, asText(asObject(body.parent_instance_ref).name));
  const uid = world.random.uuid();
  const instance = world.table(DATABASE_INSTANCES).addNew(name, user, {
    name,
    uid,
    parent_instance_ref: ifSet(body.parent_instance_ref, (ref) => ({ ...omit(ref, 'lsn'), effective_lsn: ref.lsn })),
    pg_version: 'PG_VERSION_16',
    read_write_dns: `instance-${uid}.database.emulator.test`,
    creator: user,
    creation_time: world.nextTimestamp(),
  });
  configure(world, instance, body, 'STARTING', START_MS);
  return instance;
}

function updateInstance(call: Call, instance: Row): void {
  const mask = required(call, 'update_mask');
  const sent = mask === '*' ? call.body : applyMask(asObject(instance.hidden.settings), call.body, mask);
  configure(call.world, instance, sent, 'UPDATING', UPDATE_MS);
}

function removeInstance(call: Call, instance: Row): void {
  if (argument(call, 'purge') === 'false') throw badRequest('An instance can only be deleted for good.');
  const table = call.world.table(DATABASE_INSTANCES);
  const children = table.all().filter(({ doc }) => asObject(doc.parent_instance_ref).name === instance.id);
  if (children.length > 0 && !flag(call, 'force')) throw badRequest(`Instance ${instance.id} has child instances.`);
  table.remove(instance.id);
  for (const child of children) removeInstance(call, child);
}

function createCatalog(call: Call): Row {
  const { world, user, body } = call;
  world.table(DATABASE_INSTANCES).get(required(call, 'database_instance_name'));
  const doc = { ...pick(body, 'name', 'database_instance_name', 'database_name'), uid: world.random.uuid() };
  return world.table(DATABASE_CATALOGS).addNew(required(call, 'name'), user, doc);
}

function createSyncedTable(call: Call): Row {
  const { world, user, body } = call;
  const name = required(call, 'name');
  if (body.database_instance_name) world.table(DATABASE_INSTANCES).get(asText(body.database_instance_name));
  const catalog = world.table(DATABASE_CATALOGS).find(name.replace(/\..*/, ''))?.doc;
  const table = world.table(SYNCED_TABLES).addNew(name, user, {
    name,
    spec: ifSet(body.spec, (spec) => omit(spec, ...WRITE_ONLY_SPEC)),
    effective_database_instance_name: body.database_instance_name ?? catalog?.database_instance_name,
    effective_logical_database_name: body.logical_database_name ?? catalog?.database_name,
  });
  const progress = (state: string, detailed_state: string): JsonObject => ({
    unity_catalog_provisioning_state: state,
    data_synchronization_status: { detailed_state },
  });
  const during = progress('PROVISIONING', 'SYNCED_TABLE_PROVISIONING');
  world.transition(table, during, START_MS, progress('ACTIVE', 'SYNCED_TABLE_ONLINE'));
  return table;
}

/** The SDK has these calls, but the service does not. */
function refuseUpdate(): never {
  throw new ApiError(501, 'NOT_IMPLEMENTED', 'This object cannot be updated.');
}

export const databaseRoutes: Routes = {
  ...collectionRoutes({
    path: `${BASE}/instances`,
    entity: DATABASE_INSTANCES,
    paging: { key: 'database_instances' },
    create: createInstance,
    update: updateInstance,
    remove: removeInstance,
  }),
  ...collectionRoutes({
    path: `${BASE}/catalogs`,
    entity: DATABASE_CATALOGS,
    paging: { key: 'database_catalogs' },
    create: createCatalog,
    update: refuseUpdate,
  }),
  ...collectionRoutes({
    path: `${BASE}/synced_tables`,
    entity: SYNCED_TABLES,
    paging: { key: 'synced_tables' },
    create: createSyncedTable,
    update: refuseUpdate,
  }),
};
