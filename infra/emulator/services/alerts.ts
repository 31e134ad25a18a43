import { asText, type JsonObject, pick } from '../../../functions/core/json.ts';
import { notFound } from '../api-error.ts';
import { type Call, flag, type Routes, required } from '../call.ts';
import { collectionRoutes } from '../collection.ts';
import { applyMask } from '../documents.ts';
import { change, type Entity, type Row } from '../table.ts';
import { WAREHOUSES } from './warehouses.ts';
import { requireFolder, treePath } from './workspace-tree.ts';

export const ALERTS: Entity = {
  type: 'alerts',
  noun: 'Alert',
  nameOf: (doc) => asText(doc.display_name),
  isLive: ({ doc }) => doc.lifecycle_state === 'ACTIVE',
  missing: (id) => notFound(`Alert with ID '${id}' does not exist.`),
};

function completed({ world }: Call, settings: JsonObject, fixed: JsonObject): JsonObject {
  world.requireParent(WAREHOUSES, asText(settings.warehouse_id));
  if (world.options.strictParents && settings.parent_path) requireFolder(world, treePath(asText(settings.parent_path)));
  return {
    ...settings,
    ...pick(fixed, 'id', 'owner_user_name', 'create_time', 'lifecycle_state'),
    effective_run_as: settings.run_as ?? { user_name: fixed.owner_user_name },
    update_time: world.nextTimestamp(),
  };
}

function create(call: Call): Row {
  const { world, user, body } = call;
  const id = `${world.nextId()}`;
  const fixed = { id, owner_user_name: user, create_time: world.nextTimestamp(), lifecycle_state: 'ACTIVE' };
  return world.table(ALERTS).add(id, user, completed(call, body, fixed));
}

function update(call: Call, alert: Row): void {
  if (alert.doc.lifecycle_state !== 'ACTIVE') throw notFound(`Alert with ID '${alert.id}' is in the trash.`);
  const mask = required(call, 'update_mask');
  alert.doc = completed(call, mask === '*' ? call.body : applyMask(alert.doc, call.body, mask), alert.doc);
}

function remove(call: Call, alert: Row): void {
  if (flag(call, 'purge')) call.world.table(ALERTS).remove(alert.id);
  else change(alert, { lifecycle_state: 'DELETED' });
}

export const alertRoutes: Routes = collectionRoutes({
  path: '/api/2.0/alerts',
  entity: ALERTS,
  paging: { key: 'alerts', size: 20, maxSize: 100 },
  create,
  update,
  remove,
});
