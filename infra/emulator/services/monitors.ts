import { SECOND } from '../../../functions/core/clock.ts';
import { type JsonObject, omit, pick } from '../../../functions/core/json.ts';
import type { Call, Routes } from '../call.ts';
import { onRow } from '../collection.ts';
import type { Row } from '../table.ts';
import { MONITORS, requireSchemaOf, UNITY_CATALOG } from './namespace.ts';

const MONITOR = `${UNITY_CATALOG}/tables/{table}/monitor`;
const SET_UP_MS = 30 * SECOND;
const WRITE_ONLY = ['skip_builtin_dashboard', 'warehouse_id'];
const FIXED = [
  'table_name',
  'assets_dir',
  'status',
  'dashboard_id',
  'drift_metrics_table_name',
  'profile_metrics_table_name',
];

function create({ world, user, id, body }: Call): JsonObject {
  requireSchemaOf(world, id);
  const monitor = world.table(MONITORS).addNew(id, user, {
    ...omit(body, ...WRITE_ONLY),
    table_name: id,
    monitor_version: 0,
    dashboard_id: body.skip_builtin_dashboard ? undefined : world.random.hex(32),
    drift_metrics_table_name: `${id}_drift_metrics`,
    profile_metrics_table_name: `${id}_profile_metrics`,
  });
  world.transition(monitor, { status: 'MONITOR_STATUS_PENDING' }, SET_UP_MS, { status: 'MONITOR_STATUS_ACTIVE' });
  return monitor.doc;
}

function replace({ body }: Call, monitor: Row): JsonObject {
  const monitor_version = Number(monitor.doc.monitor_version) + 1;
  monitor.doc = { ...omit(body, ...WRITE_ONLY), ...pick(monitor.doc, ...FIXED), monitor_version };
  return monitor.doc;
}

export const monitorRoutes: Routes = {
  [`POST ${MONITOR}`]: create,
  [`GET ${MONITOR}`]: onRow(MONITORS, (_, monitor) => monitor.doc),
  [`PUT ${MONITOR}`]: onRow(MONITORS, replace),
  [`DELETE ${MONITOR}`]: ({ world, id }) => world.table(MONITORS).remove(id),
};
