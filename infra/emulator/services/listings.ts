import { asObject, type JsonObject } from '../../../functions/core/json.ts';
import { argument, type Call, type Routes } from '../call.ts';
import { collectionRoutes } from '../collection.ts';
import type { Paging } from '../paging.ts';
import type { Entity } from '../table.ts';
import { UNITY_CATALOG } from './namespace.ts';

interface Listing {
  readonly path: string;
  readonly entity: Entity;
  readonly idField?: string;
  /** The request's field for the object, if it is not the whole body. */
  readonly wrapper?: string;
  readonly paging?: Paging;
}

const LEGACY_DASHBOARDS = { path: '/api/2.0/preview/sql/dashboards', entity: { noun: 'Dashboard' } };

/** What a bundle can look up by name but cannot declare. These are stored as they are sent. */
const LISTINGS: readonly Listing[] = [
  { path: '/api/2.0/sql/alerts', entity: { noun: 'Alert' }, wrapper: 'alert' },
  { path: '/api/2.0/sql/queries', entity: { noun: 'Query' }, wrapper: 'query' },
  { path: '/api/2.0/notification-destinations', entity: { noun: 'Notification destination' } },
  {
    path: `${UNITY_CATALOG}/metastores`,
    entity: { noun: 'Metastore' },
    idField: 'metastore_id',
    paging: { key: 'metastores', sizeArgument: 'max_results', mayBeEmpty: true },
  },
  LEGACY_DASHBOARDS,
];

const routesFor = ({ path, entity, idField = 'id', wrapper, paging = { key: 'results', size: 20 } }: Listing): Routes =>
  collectionRoutes({
    path,
    entity,
    paging,
    create({ world, user, body }) {
      const id = world.random.uuid();
      return world.table(entity).add(id, user, { ...(wrapper ? asObject(body[wrapper]) : body), [idField]: id });
    },
  });

/** The oldest of these APIs numbers its pages, from 1. */
function listLegacyDashboards(call: Call): JsonObject {
  const docs = call.world.table(LEGACY_DASHBOARDS.entity).docs();
  const page = Number(argument(call, 'page')) || 1;
  const size = Math.min(Number(argument(call, 'page_size')) || 25, call.world.options.pageSize ?? Infinity);
  return { count: docs.length, page, page_size: size, results: docs.slice((page - 1) * size, page * size) };
}

export const listingRoutes: Routes = Object.assign({}, ...LISTINGS.map(routesFor), {
  [`GET ${LEGACY_DASHBOARDS.path}`]: listLegacyDashboards,
});
