import { asText, type JsonObject } from '../../../functions/core/json.ts';
import { invalid } from '../api-error.ts';
import { type Call, type Routes, required } from '../call.ts';
import { unlessEmpty } from '../paging.ts';
import { change, type Entity, type Row } from '../table.ts';

export const INSTANCE_POOLS: Entity = {
  type: 'instance_pools',
  noun: 'Instance pool',
  nameOf: (doc) => asText(doc.instance_pool_name),
};

const POOLS = '/api/2.0/instance-pools';
const DEFAULTS = { idle_instance_autotermination_minutes: 60 };
/** An edit clears what it leaves out, of the fields that it can change. */
const CLEARED = { min_idle_instances: undefined, max_capacity: undefined, custom_tags: undefined };

const poolOf = (call: Call): Row => call.world.table(INSTANCE_POOLS).get(required(call, 'instance_pool_id'));

function requireFreeName(call: Call, self?: Row): void {
  const name = required(call, 'instance_pool_name');
  const holder = call.world.table(INSTANCE_POOLS).named(name);
  if (holder && holder !== self) throw invalid(`An instance pool named '${name}' already exists.`);
}

function create(call: Call): JsonObject {
  const { world, user, body } = call;
  requireFreeName(call);
  const instance_pool_id = `0101-000000-pool-${world.random.hex(8)}`;
  world.table(INSTANCE_POOLS).add(instance_pool_id, user, {
    ...DEFAULTS,
    enable_elastic_disk: true,
    ...body,
    instance_pool_id,
    state: 'ACTIVE',
    default_tags: { Vendor: 'Databricks', DatabricksInstancePoolId: instance_pool_id },
    stats: { used_count: 0, idle_count: 0, pending_used_count: 0, pending_idle_count: 0 },
  });
  return { instance_pool_id };
}

export const instancePoolRoutes: Routes = {
  [`POST ${POOLS}/create`]: create,
  [`GET ${POOLS}/get`]: (call) => poolOf(call).doc,
  [`GET ${POOLS}/list`]: ({ world }) => ({ instance_pools: unlessEmpty(world.table(INSTANCE_POOLS).docs()) }),
  [`POST ${POOLS}/edit`]: (call) => {
    requireFreeName(call, poolOf(call));
    change(poolOf(call), { ...CLEARED, ...DEFAULTS, ...call.body });
  },
  [`POST ${POOLS}/delete`]: (call) => call.world.table(INSTANCE_POOLS).remove(poolOf(call).id),
};
