import { asObject, asText, type JsonObject, omit } from '../../../functions/core/json.ts';
import type { World } from '../world.ts';
import { applyPolicy } from './cluster-policies.ts';
import { INSTANCE_POOLS } from './instance-pools.ts';

function cloudDefaults(spec: JsonObject): JsonObject {
  if (spec.azure_attributes) return {};
  if (spec.gcp_attributes) {
    return {
      gcp_attributes: { first_on_demand: 1, use_preemptible_executors: false, ...asObject(spec.gcp_attributes) },
    };
  }
  return { aws_attributes: spec.aws_attributes ?? { availability: 'SPOT_WITH_FALLBACK', zone_id: 'us-east-1c' } };
}

/** What the backend makes of a cluster's settings, whether it stands alone or belongs to a job. */
export function completeClusterSpec(world: World, sent: JsonObject): JsonObject {
  const spec = omit(applyPolicy(world, sent), 'apply_policy_default_values');
  world.requireParent(INSTANCE_POOLS, asText(spec.instance_pool_id));
  return { enable_elastic_disk: false, ...spec, ...cloudDefaults(spec) };
}
