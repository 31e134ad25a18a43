import { posix } from 'node:path';
import {
  asObject,
  asObjects,
  asText,
  type JsonObject,
  omit,
  pick,
  stringifyJson,
} from '../../../functions/core/json.ts';
import { alreadyExists, conflict, notFound } from '../api-error.ts';
import { type Call, flag, type Routes, required } from '../call.ts';
import { collectionRoutes, onRow } from '../collection.ts';
import { objectIn } from '../documents.ts';
import { change, type Entity, type Row } from '../table.ts';
import type { World } from '../world.ts';
import { WAREHOUSES } from './warehouses.ts';
import { encodeContent, nodeDoc, parentFolder, requireFolder, tree } from './workspace-tree.ts';

export const DASHBOARDS: Entity = {
  type: 'dashboards',
  noun: 'Dashboard',
  nameOf: (doc) => asText(doc.display_name),
  isLive: ({ doc }) => doc.lifecycle_state === 'ACTIVE',
  missing: (id) => notFound(`Unable to find dashboard [${id}]`, 'NOT_FOUND'),
};

const BASE = '/api/2.0/lakeview/dashboards';
const NOT_LISTED = ['path', 'parent_path', 'etag', 'serialized_dashboard', 'update_time'];

/** The server writes into the content, so it does not come back as it was sent. */
function storedContent({ body, query }: Call): string {
  const sent = asText(body.serialized_dashboard);
  const content = objectIn(sent);
  if (!content) return `${sent.trimEnd()}\n`;
  const location = pick({ catalog: query.dataset_catalog, schema: query.dataset_schema }, 'catalog', 'schema');
  const pages = content.pages && asObjects(content.pages).map((page) => ({ pageType: 'PAGE_TYPE_CANVAS', ...page }));
  const datasets = content.datasets && asObjects(content.datasets).map((dataset) => ({ ...dataset, ...location }));
  return `${stringifyJson({ ...content, pages, datasets })}\n`;
}

/** A dashboard is also an object in its folder, which is what makes its name unique there. */
function save(call: Call, current: JsonObject): JsonObject {
  const { world, user, body } = call;
  const display_name = asText(body.display_name || current.display_name);
  const path = posix.join(asText(current.parent_path), `${display_name}.lvdash.json`);
  const nodes = tree(world);
  if (path !== current.path && nodes.find(path)) {
    throw alreadyExists(`Node named '${posix.basename(path)}' already exists`, 409, 'ALREADY_EXISTS');
  }
  world.requireParent(WAREHOUSES, asText(body.warehouse_id));
  const content = body.serialized_dashboard ? storedContent(call) : current.serialized_dashboard;
  const node = nodes.find(asText(current.path));
  if (node) nodes.remove(node.id);
  const status = node?.doc ?? { ...nodeDoc(world, 'DASHBOARD'), resource_id: current.dashboard_id };
  nodes.add(path, node?.creator ?? user, status, encodeContent(Buffer.from(asText(content))));
  return {
    ...current,
    display_name,
    path,
    serialized_dashboard: content,
    warehouse_id: body.warehouse_id,
    etag: `${world.random.below(2 ** 31)}`,
    update_time: world.nextTimestamp(),
  };
}

function create(call: Call): Row {
  const { world, user } = call;
  required(call, 'display_name');
  const parent_path = parentFolder(call);
  requireFolder(world, parent_path);
  const dashboard_id = world.random.hex(32);
  const doc = save(call, { dashboard_id, parent_path, lifecycle_state: 'ACTIVE' });
  return world.table(DASHBOARDS).add(dashboard_id, user, { ...doc, create_time: doc.update_time });
}

function requireActive(dashboard: Row): void {
  if (dashboard.doc.lifecycle_state !== 'ACTIVE') throw notFound(`Dashboard [${dashboard.id}] is in the trash.`);
}

function update(call: Call, dashboard: Row): void {
  requireActive(dashboard);
  const { etag } = call.body;
  if (etag && etag !== dashboard.doc.etag) throw conflict('The dashboard has been modified since it was read.');
  dashboard.doc = save(call, dashboard.doc);
}

export function trashDashboard(world: World, id: string): void {
  const dashboard = world.table(DASHBOARDS).get(id);
  if (dashboard.doc.lifecycle_state !== 'ACTIVE') return;
  tree(world).remove(asText(dashboard.doc.path));
  dashboard.hidden.published = undefined;
  const parent_path = `/Users/${dashboard.creator}/Trash`;
  const path = posix.join(parent_path, posix.basename(asText(dashboard.doc.path)));
  change(dashboard, { lifecycle_state: 'TRASHED', parent_path, path });
}

function publish({ world, body }: Call, dashboard: Row): JsonObject {
  requireActive(dashboard);
  dashboard.hidden.published = {
    display_name: dashboard.doc.display_name,
    warehouse_id: body.warehouse_id || dashboard.doc.warehouse_id,
    embed_credentials: body.embed_credentials ?? false,
    revision_create_time: world.nextTimestamp(),
  };
  return dashboard.hidden.published;
}

function published(_: Call, { id, hidden }: Row): JsonObject {
  if (!hidden.published) throw notFound(`Unable to find published dashboard [${id}]`, 'NOT_FOUND');
  return asObject(hidden.published);
}

function list(call: Call, live: JsonObject[]): JsonObject[] {
  const rows = call.world.table(DASHBOARDS).all();
  return (flag(call, 'show_trashed') ? rows.map(({ doc }) => doc) : live).map((doc) => omit(doc, ...NOT_LISTED));
}

export const dashboardRoutes: Routes = {
  ...collectionRoutes({
    path: BASE,
    entity: DASHBOARDS,
    paging: { key: 'dashboards' },
    create,
    update,
    list,
    remove: ({ world }, { id }) => trashDashboard(world, id),
  }),
  [`POST ${BASE}/{id}/published`]: onRow(DASHBOARDS, publish),
  [`GET ${BASE}/{id}/published`]: onRow(DASHBOARDS, published),
  [`DELETE ${BASE}/{id}/published`]: onRow(DASHBOARDS, (_, { hidden }) => {
    hidden.published = undefined;
  }),
};
