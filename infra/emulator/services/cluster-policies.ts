import { asObject, asText, type JsonObject } from '../../../functions/core/json.ts';
import { invalid } from '../api-error.ts';
import { type Call, type Routes, required } from '../call.ts';
import { objectIn, valueAt, withValueAt } from '../documents.ts';
import { unlessEmpty } from '../paging.ts';
import { change, type Entity } from '../table.ts';
import type { World } from '../world.ts';

export const CLUSTER_POLICIES: Entity = { noun: 'Cluster policy' };

const POLICIES = '/api/2.0/policies/clusters';
const MAP_ATTRIBUTE = /^(spark_conf|spark_env_vars|custom_tags)\.(.+)$/;
/** Rules about a cluster that are not fields of it. */
const VIRTUAL_ATTRIBUTE = /^(cluster_type|dbus_per_hour)$|\.(\*|\d+)(\.|$)/;

function rulesOf(policy: JsonObject | undefined): JsonObject {
  const rules = objectIn(asText(policy?.definition) || '{}');
  if (!rules) throw invalid('The policy definition is not a JSON object.');
  return rules;
}

/** Fills in a policy's fixed values, and its defaults if the cluster asks for them. */
export function applyPolicy(world: World, spec: JsonObject): JsonObject {
  const id = asText(spec.policy_id);
  world.requireParent(CLUSTER_POLICIES, id);
  const rules = Object.entries(rulesOf(world.table(CLUSTER_POLICIES).find(id)?.doc));
  return rules.reduce((filled, [attribute, rule]) => {
    if (VIRTUAL_ATTRIBUTE.test(attribute)) return filled;
    const { type, value, defaultValue } = asObject(rule);
    const path = MAP_ATTRIBUTE.exec(attribute)?.slice(1) ?? attribute.split('.');
    const given = valueAt(spec, path);
    if (given !== undefined && (type === 'forbidden' || (type === 'fixed' && asText(given) !== asText(value)))) {
      throw invalid(`Validation failed for ${attribute}: the policy does not allow "${asText(given)}".`);
    }
    const fill = type === 'fixed' ? value : spec.apply_policy_default_values ? defaultValue : undefined;
    return given === undefined && fill !== undefined ? withValueAt(filled, path, fill) : filled;
  }, spec);
}

function create(call: Call): JsonObject {
  const { world, user, body } = call;
  required(call, 'name');
  rulesOf(body);
  const policy_id = world.random.hex(16).toUpperCase();
  const doc = { ...body, policy_id, creator_user_name: user, created_at_timestamp: world.now };
  world.table(CLUSTER_POLICIES).add(policy_id, user, doc);
  return { policy_id };
}

export const clusterPolicyRoutes: Routes = {
  [`POST ${POLICIES}/create`]: create,
  [`GET ${POLICIES}/get`]: (call) => call.world.table(CLUSTER_POLICIES).get(required(call, 'policy_id')).doc,
  [`GET ${POLICIES}/list`]: ({ world }) => ({ policies: unlessEmpty(world.table(CLUSTER_POLICIES).docs()) }),
  [`POST ${POLICIES}/edit`]: (call) => {
    rulesOf(call.body);
    change(call.world.table(CLUSTER_POLICIES).get(required(call, 'policy_id')), call.body);
  },
  [`POST ${POLICIES}/delete`]: (call) => call.world.table(CLUSTER_POLICIES).remove(required(call, 'policy_id')),
};
