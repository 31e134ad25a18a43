import type { Context } from '../pass.ts';
import { put, putIfBlank, putIfMissing } from '../value/edit.ts';
import { get, isOn, placeAt, primitiveOf, textAt, type Value } from '../value/value.ts';
import { cloudTag } from './names.ts';

const CONCURRENT_RUNS_IN_DEVELOPMENT = 4;

export const applyMode = (config: Value, context: Context): Value =>
  applyDevelopmentMode(unlinkSources(config, context), context);

/** Development mode is a set of presets, each of which gives way to the bundle's own. */
function applyDevelopmentMode(start: Value, { options }: Context): Value {
  if (textAt(start, 'bundle.mode') !== 'development') return start;
  const user = textAt(start, 'workspace.current_user.short_name');
  const runs = primitiveOf(get(start, 'presets.jobs_max_concurrent_runs')) || CONCURRENT_RUNS_IN_DEVELOPMENT;
  let config = putIfMissing(start, 'bundle.deployment.lock.enabled', false);
  config = putIfBlank(config, 'presets.name_prefix', `[dev ${user}] `);
  config = putIfMissing(config, 'presets.tags.dev', cloudTag(user, 'value', options.api?.transport.host));
  config = put(config, 'presets.jobs_max_concurrent_runs', runs);
  config = putIfBlank(config, 'presets.trigger_pause_status', 'PAUSED');
  return putIfMissing(config, 'presets.pipelines_development', true);
}

function unlinkSources(config: Value, { report }: Context): Value {
  const preset = 'presets.source_linked_deployment';
  if (!isOn(config, preset)) return config;
  const summary = `${preset} works only inside a Databricks workspace, so the files are uploaded as usual`;
  report.warn(placeAt(config, preset), summary, 'Remove it from this target.');
  return put(config, preset, false);
}
