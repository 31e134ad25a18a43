import { SECOND } from '../../../functions/core/clock.ts';
import { asObject, asText, type JsonObject, parseJson, stringifyJson } from '../../../functions/core/json.ts';
import { ApiError, badRequest, invalid, notFound } from '../api-error.ts';
import { type Call, flag, type Handler, type Routes, required } from '../call.ts';
import { applyMask } from '../documents.ts';
import { page } from '../paging.ts';
import { change, type Entity, type Row } from '../table.ts';
import type { World } from '../world.ts';
import { ENDPOINTS, POSTGRES_TYPES, type PostgresType } from './postgres-types.ts';

const OPERATIONS: Entity = { noun: 'Operation', missing: () => notFound('operation id not found', 'NOT_FOUND') };

const BASE = '/api/2.0/postgres';
const OPERATION_MS = 10 * SECOND;
/** An endpoint goes on settling after its operation is done. */
const RECONCILE_MS = 30 * SECOND;
const MANAGED_BY_PARENT = {
  '@type': 'type.googleapis.com/google.rpc.ErrorInfo',
  domain: 'databricks.com',
  reason: 'RESOURCE_CONFLICT',
  metadata: { declarative_context: 'MANAGED_BY_PARENT' },
};

/** Every write answers with an operation. Unless the workspace is slow, it is done already. */
function operation({ world, user }: Call, subject: Row, finish: () => JsonObject): JsonObject {
  const name = `${subject.id}/operations/${world.random.uuid()}`;
  const row = world.table(OPERATIONS).add(name, user, { name, done: false, metadata: {} });
  const complete = (): void => change(row, { done: true, response: finish() });
  if (world.options.slow) world.after(OPERATION_MS, complete);
  else complete();
  return row.doc;
}

function configure(world: World, type: PostgresType, row: Row, spec: JsonObject): void {
  // Dropping cleared fields lets the defaults show through.
  row.hidden.spec = asObject(parseJson(stringifyJson(spec)));
  const status = type.status(row.hidden.spec, row, world);
  change(row, { status, update_time: world.nextTimestamp() });
  if (type === ENDPOINTS && world.options.slow) {
    world.transition(row, { status: { ...status, pending_state: 'ACTIVE' } }, RECONCILE_MS, { status });
  }
}

const nameIn = (parent: string, type: PostgresType, id: string): string =>
  [parent, type.collection, id].filter(Boolean).join('/');

function insert(call: Call, type: PostgresType, parent: string, id: string, spec: JsonObject): Row {
  const { world, user } = call;
  const name = nameIn(parent, type, id);
  const row = world.table(type.entity).addNew(name, user, {
    name,
    [type.idField]: id,
    parent: parent || undefined,
    uid: type.lacksUid ? undefined : world.random.uuid(),
    create_time: world.nextTimestamp(),
  });
  configure(world, type, row, spec);
  const { comesWith } = type;
  const childType = POSTGRES_TYPES.find(({ collection }) => collection === comesWith?.collection);
  if (comesWith && childType) insert(call, childType, name, comesWith.id, comesWith.spec).hidden.implicit = true;
  return row;
}

/** The name that the route's ids spell, each level of which must exist. */
function resolve(world: World, type: PostgresType | undefined, ids: readonly string[]): string {
  if (!type) return '';
  const name = nameIn(resolve(world, type.parent, ids.slice(0, -1)), type, ids.at(-1) ?? '');
  return world.table(type.entity).get(name).id;
}

function create(call: Call, type: PostgresType): JsonObject {
  const { world, params, body } = call;
  const parent = resolve(world, type.parent, params);
  const id = required(call, type.idField);
  const spec = asObject(body.spec);
  type.validate?.(spec, id, world);
  const replaced = flag(call, 'replace_existing') && world.table(type.entity).find(nameIn(parent, type, id));
  if (replaced) configure(world, type, replaced, spec);
  const row = replaced || insert(call, type, parent, id, spec);
  return operation(call, row, () => row.doc);
}

function update(call: Call, type: PostgresType, row: Row): JsonObject {
  const mask = required(call, 'update_mask');
  const isEditable = (path: string): boolean =>
    path === 'spec' || type.editable.includes(/^spec\.(\w+)(\.[\w.]+)?$/.exec(path)?.[1] ?? '');
  const unknown = mask.split(',').find((path) => !isEditable(path.trim()));
  if (unknown !== undefined) throw invalid(`Unknown field path in update_mask: '${unknown}'`);
  configure(call.world, type, row, asObject(applyMask({ spec: row.hidden.spec }, call.body, mask).spec));
  return operation(call, row, () => row.doc);
}

function remove(call: Call, type: PostgresType, row: Row): JsonObject {
  const { world } = call;
  const status = asObject(row.doc.status);
  if (status.is_protected) throw badRequest('cannot delete protected branch');
  if (row.hidden.implicit) throw badRequest(`'${row.id}' can only be deleted with its parent.`, [MANAGED_BY_PARENT]);
  if (status.pending_state) throw new ApiError(409, 'ABORTED', 'Endpoint reconciliation is still in progress.');
  return operation(call, row, () => {
    const own = world.table(type.entity);
    // An earlier delete, of this or of its parent, may have finished first.
    if (own.find(row.id) !== row) return {};
    own.remove(row.id);
    for (const table of POSTGRES_TYPES.map(({ entity }) => world.table(entity))) {
      for (const { id } of table.under(`${row.id}/`)) table.remove(id);
    }
    return {};
  });
}

function list(call: Call, type: PostgresType): JsonObject {
  const parent = resolve(call.world, type.parent, call.params);
  const docs = call.world
    .table(type.entity)
    .docs()
    .filter((doc) => asText(doc.parent) === parent);
  return page(call, docs, { key: type.collection });
}

const urlOf = ({ parent, collection }: PostgresType): string =>
  parent ? `${urlOf(parent)}/{id}/${collection}` : `${BASE}/${collection}`;

function routesFor(type: PostgresType): Routes {
  const url = urlOf(type);
  const onNamed =
    (handle: (call: Call, type: PostgresType, row: Row) => JsonObject): Handler =>
    (call) =>
      handle(call, type, call.world.table(type.entity).get(resolve(call.world, type, call.params)));
  return {
    [`POST ${url}`]: (call) => create(call, type),
    [`GET ${url}`]: (call) => list(call, type),
    [`GET ${url}/{id}`]: onNamed((_, __, row) => row.doc),
    [`DELETE ${url}/{id}`]: onNamed(remove),
    ...(type.editable.length > 0 && { [`PATCH ${url}/{id}`]: onNamed(update) }),
  };
}

export const postgresRoutes: Routes = Object.assign(
  {
    [`GET ${BASE}/{subject*}/operations/{id}`]: ({ world, params }: Call) =>
      world.table(OPERATIONS).get(params.join('/operations/')).doc,
  },
  ...POSTGRES_TYPES.map(routesFor),
);
