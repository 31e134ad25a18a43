import type { Context } from '../pass.ts';
import { BUNDLE_SHAPE } from '../schema/bundle-shape.ts';
import { conform } from '../schema/conform.ts';
import { only, set, without } from '../value/edit.ts';
import { get, type Value } from '../value/value.ts';
import { Interpolator } from './interpolate.ts';
import { scopeOf } from './scope.ts';

/** Fills in the references outside `resources`. They come first, because the mode and the presets depend on them. */
export function fillSettings(config: Value, { report }: Context): Value {
  const interpolator = new Interpolator(scopeOf(config, BUNDLE_SHAPE, report), report, 'warning');
  const filled = conform(interpolator.fill(without(config, 'resources')), BUNDLE_SHAPE, report);
  return set(filled ?? config, 'resources', get(config, 'resources'));
}

export function fillResources(config: Value, { report }: Context): Value {
  const interpolator = new Interpolator(scopeOf(config, BUNDLE_SHAPE, report), report);
  const filled = conform(interpolator.fill(only(config, 'resources')), BUNDLE_SHAPE, report);
  return set(config, 'resources', get(filled, 'resources'));
}
