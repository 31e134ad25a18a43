import { asText, type JsonObject, omit, pick, stringifyJson } from '../../../functions/core/json.ts';
import { conflict, invalid } from '../api-error.ts';
import { type Call, flag, type Routes } from '../call.ts';
import { collectionRoutes } from '../collection.ts';
import { objectIn } from '../documents.ts';
import type { Entity, Row } from '../table.ts';
import { WAREHOUSES } from './warehouses.ts';
import { isFolder, parentFolder, tree } from './workspace-tree.ts';

export const GENIE_SPACES: Entity = { type: 'genie_spaces', noun: 'Genie space', nameOf: (doc) => asText(doc.title) };

/** Content in the first version of the format is upgraded as it is stored. */
function upgraded(serialized: string): string {
  const space = objectIn(serialized);
  return space?.version === 1 ? stringifyJson({ data_sources: {}, ...space, version: 2 }) : serialized;
}

function existingFolder(call: Call): string {
  const path = parentFolder(call);
  if (!isFolder(tree(call.world).find(path))) throw invalid(`Tree node with path ${path} does not exist`);
  return path;
}

/** What is left out stays. The etag follows the content alone. */
function edited(call: Call, current: JsonObject): JsonObject {
  const { world, body } = call;
  world.requireParent(WAREHOUSES, asText(body.warehouse_id));
  const content = body.serialized_space ? upgraded(asText(body.serialized_space)) : current.serialized_space;
  return {
    ...current,
    ...pick(body, 'title', 'description', 'warehouse_id'),
    parent_path: body.parent_path || !current.parent_path ? existingFolder(call) : current.parent_path,
    serialized_space: content,
    etag: current.etag && content === current.serialized_space ? current.etag : world.random.hex(16),
    update_time: world.nextTimestamp(),
  };
}

function create(call: Call): Row {
  const space_id = call.world.random.hex(32);
  const doc = edited(call, { space_id });
  return call.world.table(GENIE_SPACES).add(space_id, call.user, { ...doc, create_time: doc.update_time });
}

function update(call: Call, space: Row): void {
  const { etag } = call.body;
  if (etag && etag !== space.doc.etag) throw conflict('The space has been modified since it was read.');
  space.doc = edited(call, space.doc);
}

const withoutContent = (doc: JsonObject): JsonObject => omit(doc, 'serialized_space', 'etag');

export const genieSpaceRoutes: Routes = collectionRoutes({
  path: '/api/2.0/genie/spaces',
  entity: GENIE_SPACES,
  paging: { key: 'spaces', size: 20, maxSize: 100 },
  create,
  update,
  read: (call, { doc }) => (flag(call, 'include_serialized_space') ? doc : withoutContent(doc)),
  list: (_, docs) => docs.map(withoutContent),
});
