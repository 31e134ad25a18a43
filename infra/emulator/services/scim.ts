import { asText, type JsonObject, member } from '../../../functions/core/json.ts';
import { alreadyExists, invalid } from '../api-error.ts';
import { argument, type Call, type Routes, required } from '../call.ts';
import { collectionRoutes } from '../collection.ts';
import type { Entity, Row } from '../table.ts';

function matching(call: Call, docs: JsonObject[]): JsonObject[] {
  const filter = argument(call, 'filter');
  if (!filter) return docs;
  const [, field, , value = ''] = /^(\w+) eq (["']?)(.*)\2$/is.exec(filter) ?? [];
  if (!field) throw invalid(`Invalid filter: ${filter}`);
  const wanted = value.replace(/\\(.)/g, '$1').toLowerCase();
  return docs.filter((doc) => asText(member(doc, field)).toLowerCase() === wanted);
}

/** SCIM pages by position, from 1. */
function list(call: Call, entity: Entity): JsonObject {
  const docs = matching(call, call.world.table(entity).docs());
  const startIndex = Number(argument(call, 'startIndex')) || 1;
  const size = Math.min(Number(argument(call, 'count')) || Infinity, call.world.options.pageSize ?? Infinity);
  const found = docs.slice(startIndex - 1, startIndex - 1 + size);
  return { totalResults: docs.length, startIndex, itemsPerPage: found.length, Resources: found };
}

function principalRoutes(plural: string, uniqueField: string, generated?: (call: Call) => JsonObject): Routes {
  const entity: Entity = { noun: plural.slice(0, -1), nameOf: (doc) => asText(doc[uniqueField]) };
  const path = `/api/2.0/preview/scim/v2/${plural}`;
  const create = (sent: Call): Row => {
    const call = { ...sent, body: { ...generated?.(sent), ...sent.body } };
    const { world, user, body } = call;
    const name = required(call, uniqueField);
    if (world.table(entity).named(name)) throw alreadyExists(`${entity.noun} with name ${name} already exists.`);
    const id = `${world.nextId()}`;
    world.unknownPrincipals.delete(name);
    return world.table(entity).add(id, user, { ...body, id });
  };
  return {
    ...collectionRoutes({ path, entity, paging: { key: 'Resources' }, create }),
    [`GET ${path}`]: (call) => list(call, entity),
  };
}

export const scimRoutes: Routes = {
  ...principalRoutes('Users', 'userName'),
  ...principalRoutes('Groups', 'displayName'),
  ...principalRoutes('ServicePrincipals', 'applicationId', ({ world }) => ({ applicationId: world.random.uuid() })),
};
