import { MINUTE } from '../../../functions/core/clock.ts';
import {
  asList,
  asObject,
  asObjects,
  asText,
  isObject,
  type JsonObject,
  omit,
  pick,
} from '../../../functions/core/json.ts';
import { conflict, invalid } from '../api-error.ts';
import { type Call, type Routes, required } from '../call.ts';
import { collectionRoutes, onRow } from '../collection.ts';
import { ifSet, sortedBy, upsert } from '../documents.ts';
import { unlessEmpty } from '../paging.ts';
import { change, type Entity, type Row } from '../table.ts';
import type { World } from '../world.ts';

export const SERVING_ENDPOINTS: Entity = { type: 'model_serving_endpoints', noun: 'Serving endpoint' };

const BASE = '/api/2.0/serving-endpoints';
const ROLL_OUT_MS = 5 * MINUTE;

const withoutPlaintext = (doc: JsonObject): JsonObject =>
  Object.fromEntries(
    Object.entries(doc)
      .filter(([key]) => !key.endsWith('_plaintext'))
      .map(([key, value]) => [key, isObject(value) ? withoutPlaintext(value) : value]),
  );

function servedEntity(sent: JsonObject): JsonObject {
  const entity = omit(sent, 'burst_scaling_enabled');
  if (isObject(sent.external_model)) {
    return { name: sent.external_model.name, ...entity, external_model: withoutPlaintext(sent.external_model) };
  }
  const name = `${asText(sent.entity_name).split('.').at(-1)}-${asText(sent.entity_version)}`;
  return { name, workload_type: 'CPU', ...entity };
}

/** A single served entity gets all the traffic, unless told otherwise. */
function storedConfig(sent: JsonObject): JsonObject {
  const entities = asObjects(sent.served_entities).map(servedEntity);
  const [only, ...others] = [...entities, ...asObjects(sent.served_models)];
  const route = { served_entity_name: only?.name, served_model_name: only?.name, traffic_percentage: 100 };
  return {
    ...pick(sent, 'served_models', 'auto_capture_config'),
    served_entities: unlessEmpty(entities),
    traffic_config: sent.traffic_config ?? (only?.name && others.length === 0 ? { routes: [route] } : undefined),
  };
}

function requireSettled({ id, doc }: Row): void {
  if (doc.pending_config) throw conflict(`Endpoint ${id} is currently being updated. Try again once it has finished.`);
}

/** The old config stays in force, and in `config`, until the new one is ready. */
function rollOut(world: World, endpoint: Row, sent: JsonObject): void {
  const config = storedConfig(sent);
  const during = { pending_config: config, state: { ...asObject(endpoint.doc.state), config_update: 'IN_PROGRESS' } };
  const ready = config.served_entities || config.served_models ? 'READY' : 'NOT_READY';
  const afterwards = { config, pending_config: undefined, state: { ready, config_update: 'NOT_UPDATING' } };
  world.transition(endpoint, { ...during, last_updated_timestamp: world.now }, ROLL_OUT_MS, afterwards);
}

const servesOwnModel = (config: JsonObject): boolean =>
  asObjects(config.served_entities).some((entity) => entity.entity_name && !entity.external_model);

/** `table_names` makes a new profile, and is not kept. A config that names no profile changes nothing. */
function telemetryFrom(world: World, sent: JsonObject, current?: JsonObject): JsonObject | undefined {
  if (!sent.table_names && !sent.telemetry_profile_id) return current;
  const logs = asText(asObject(sent.table_names).logs_table);
  return {
    ...omit(sent, 'table_names'),
    telemetry_profile_id: sent.telemetry_profile_id ?? world.random.uuid(),
    inference_table_config: ifSet(sent.inference_table_config, (table) =>
      logs ? { ...table, name: `${logs}_payload` } : table,
    ),
  };
}

function create(call: Call): Row {
  const { world, user, body } = call;
  const name = required(call, 'name');
  const hasTelemetry = servesOwnModel(asObject(body.config));
  const endpoint = world.table(SERVING_ENDPOINTS).addNew(name, user, {
    description: '',
    route_optimized: false,
    ...pick(body, 'name', 'description', 'route_optimized', 'ai_gateway', 'email_notifications', 'tags'),
    telemetry_config: hasTelemetry ? telemetryFrom(world, asObject(body.telemetry_config)) : undefined,
    id: world.random.hex(32),
    creator: user,
    creation_timestamp: world.now,
    last_updated_timestamp: world.now,
    permission_level: 'CAN_MANAGE',
    state: { ready: 'NOT_READY', config_update: 'NOT_UPDATING' },
  });
  if (isObject(body.config)) rollOut(world, endpoint, body.config);
  return endpoint;
}

function putConfig({ world, body }: Call, endpoint: Row): JsonObject {
  requireSettled(endpoint);
  rollOut(world, endpoint, body);
  return endpoint.doc;
}

function patchTags({ body }: Call, endpoint: Row): JsonObject {
  const kept = asObjects(body.add_tags)
    .reduce((all, tag) => upsert(all, tag, 'key'), asObjects(endpoint.doc.tags))
    .filter(({ key }) => !asList(body.delete_tags).includes(asText(key)));
  change(endpoint, { tags: unlessEmpty(sortedBy(kept, 'key')) });
  return pick(endpoint.doc, 'tags');
}

function putGateway({ body }: Call, endpoint: Row): JsonObject {
  change(endpoint, { ai_gateway: Object.keys(body).length > 0 ? body : undefined });
  return body;
}

function patchNotifications({ body }: Call, endpoint: Row): JsonObject {
  change(endpoint, { email_notifications: body.email_notifications });
  return pick(endpoint.doc, 'name', 'email_notifications');
}

function patchTelemetry({ world, body }: Call, endpoint: Row): JsonObject {
  requireSettled(endpoint);
  if (!servesOwnModel(asObject(endpoint.doc.config))) {
    const type = endpoint.doc.config ? 'EXTERNAL_MODELS' : 'NO_CONFIG';
    throw invalid(`Telemetry configuration is not supported for endpoint type '${type}'.`);
  }
  const current = ifSet(endpoint.doc.telemetry_config, asObject);
  const sent = body.telemetry_config;
  change(endpoint, { telemetry_config: isObject(sent) ? telemetryFrom(world, sent, current) : undefined });
  return endpoint.doc;
}

export const servingEndpointRoutes: Routes = {
  ...collectionRoutes({ path: BASE, entity: SERVING_ENDPOINTS, paging: { key: 'endpoints' }, create }),
  // This list alone has no pages.
  [`GET ${BASE}`]: ({ world }) => ({ endpoints: unlessEmpty(world.table(SERVING_ENDPOINTS).docs()) }),
  [`PUT ${BASE}/{name}/config`]: onRow(SERVING_ENDPOINTS, putConfig),
  [`PATCH ${BASE}/{name}/tags`]: onRow(SERVING_ENDPOINTS, patchTags),
  [`PUT ${BASE}/{name}/ai-gateway`]: onRow(SERVING_ENDPOINTS, putGateway),
  [`PATCH ${BASE}/{name}/notifications`]: onRow(SERVING_ENDPOINTS, patchNotifications),
  [`PATCH ${BASE}/{name}/telemetry-config`]: onRow(SERVING_ENDPOINTS, patchTelemetry),
};
