import type { JsonObject } from '../../functions/core/json.ts';
import type { Call, Handler, Routes } from './call.ts';
import { type Paging, page } from './paging.ts';
import type { Entity, Row } from './table.ts';

/** The usual REST shape: POST and GET on `path`, then GET, PATCH and DELETE on `path/{id}`. */
export interface Collection {
  readonly path: string;
  readonly entity: Entity;
  readonly paging: Paging;
  readonly create: (call: Call) => Row;
  /** Without it there is no PATCH. */
  readonly update?: (call: Call, row: Row) => void;
  /** By default the row is gone at once. */
  readonly remove?: (call: Call, row: Row) => void;
  /** What a read of one object gives, if not its whole document. */
  readonly read?: (call: Call, row: Row) => JsonObject;
  /** What the list gives, if not every live document. */
  readonly list?: (call: Call, docs: JsonObject[]) => JsonObject[];
}

/** A handler for a route whose first placeholder is the id of a row. */
export const onRow =
  (entity: Entity, handle: (call: Call, row: Row) => ReturnType<Handler>): Handler =>
  (call) =>
    handle(call, call.world.table(entity).get(call.id));

export function collectionRoutes(collection: Collection): Routes {
  const { path, entity, paging, create, update } = collection;
  const {
    read = (_, row) => row.doc,
    list = (_, docs) => docs,
    remove = ({ world }, row) => world.table(entity).remove(row.id),
  } = collection;
  return {
    [`POST ${path}`]: (call) => create(call).doc,
    [`GET ${path}`]: (call) => page(call, list(call, call.world.table(entity).docs()), paging),
    [`GET ${path}/{id}`]: onRow(entity, read),
    [`DELETE ${path}/{id}`]: onRow(entity, remove),
    ...(update && {
      [`PATCH ${path}/{id}`]: onRow(entity, (call, row) => {
        update(call, row);
        return row.doc;
      }),
    }),
  };
}
