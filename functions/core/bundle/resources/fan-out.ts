import { stringifyJson } from '../../json.ts';
import { LIMITS, mebibytes } from '../limits.ts';
import type { Context } from '../pass.ts';
import { only, select, without } from '../value/edit.ts';
import { placeAt, toJson, type Value } from '../value/value.ts';

/** Some settings are copied into every resource, which is one more way for a small bundle to become huge. */
export function limitFanOut(config: Value, { report }: Context): Value {
  const shared = without(only(config, 'presets', 'permissions', 'run_as', 'workspace'), 'workspace.current_user');
  if (stringifyJson(toJson(shared)).length * select(config, 'resources.*.*').length <= LIMITS.expansion) return config;
  const summary = `applying the presets and permissions to every resource makes the config grow by more than ${mebibytes(LIMITS.expansion)}`;
  report.error(placeAt(config, 'resources'), summary, 'Give permissions to groups, or split the bundle.');
  return without(config, 'resources');
}
