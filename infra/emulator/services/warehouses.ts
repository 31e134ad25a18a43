import { SECOND } from '../../../functions/core/clock.ts';
import { asText, type JsonObject, pick } from '../../../functions/core/json.ts';
import { alreadyExists } from '../api-error.ts';
import type { Call, Routes } from '../call.ts';
import { collectionRoutes, onRow } from '../collection.ts';
import type { Entity, Row } from '../table.ts';

export const WAREHOUSES: Entity = { type: 'sql_warehouses', noun: 'SQL warehouse' };

const BASE = '/api/2.0/sql/warehouses';
const START_MS = 15 * SECOND;
const STOP_MS = 5 * SECOND;
const DEFAULTS = {
  auto_stop_mins: 120,
  min_num_clusters: 1,
  max_num_clusters: 1,
  enable_photon: true,
  enable_serverless_compute: false,
  spot_instance_policy: 'COST_OPTIMIZED',
  warehouse_type: 'CLASSIC',
};

function settingsFrom({ world, body }: Call, id: string): JsonObject {
  const name = asText(body.name) || id;
  const holder = world.table(WAREHOUSES).named(name);
  if (holder && holder.id !== id) throw alreadyExists(`SQL warehouse with name \`${name}\` already exists.`, 400);
  return { ...DEFAULTS, ...body, id, name };
}

function start({ world }: Call, warehouse: Row): void {
  world.transition(warehouse, { state: 'STARTING' }, START_MS, { state: 'RUNNING' });
}

function stop({ world }: Call, warehouse: Row): void {
  if (warehouse.doc.state === 'STOPPED') return;
  world.transition(warehouse, { state: 'STOPPING' }, STOP_MS, { state: 'STOPPED' });
}

function create(call: Call): Row {
  const { world, user } = call;
  const id = world.random.hex(16);
  const warehouse = world.table(WAREHOUSES).add(id, user, { ...settingsFrom(call, id), creator_name: user });
  start(call, warehouse);
  return warehouse;
}

/** An edit replaces every setting, and starts the warehouse even if it was stopped. */
function edit(call: Call, warehouse: Row): void {
  warehouse.doc = { ...settingsFrom(call, warehouse.id), ...pick(warehouse.doc, 'creator_name') };
  start(call, warehouse);
}

export const warehouseRoutes: Routes = {
  ...collectionRoutes({ path: BASE, entity: WAREHOUSES, paging: { key: 'warehouses', size: Infinity }, create }),
  [`POST ${BASE}`]: (call) => pick(create(call).doc, 'id'),
  [`POST ${BASE}/{id}/edit`]: onRow(WAREHOUSES, edit),
  [`POST ${BASE}/{id}/start`]: onRow(WAREHOUSES, (call, warehouse) => {
    if (warehouse.doc.state !== 'RUNNING' && warehouse.doc.state !== 'STARTING') start(call, warehouse);
  }),
  [`POST ${BASE}/{id}/stop`]: onRow(WAREHOUSES, stop),
};
