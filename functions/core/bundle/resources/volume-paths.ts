import { formatFieldPath } from '../../field-path.ts';
import { wholeReference } from '../../reference-syntax.ts';
import { Interpolator } from '../config/interpolate.ts';
import type { Context } from '../pass.ts';
import { put, rewrite } from '../value/edit.ts';
import { get, isString, placeAt, textAt, type Value } from '../value/value.ts';

/** A volume's path follows from its names, so `${resources.volumes.….volume_path}` needs no deploy to be known. */
export function addVolumePaths(written: Value, { report }: Context): Value {
  const config = rewrite(written, 'resources.volumes.*', (volume, path) => {
    if (textAt(volume, 'volume_path')) {
      report.error(
        placeAt(volume, 'volume_path'),
        `${formatFieldPath(path)}.volume_path cannot be set: it follows from the names`,
        'Remove it.',
      );
    }
    const names = ['catalog_name', 'schema_name', 'name'].map((field) => followOnce(written, textAt(volume, field)));
    return put(volume, 'volume_path', `/Volumes/${names.join('/')}`);
  });
  const interpolator = new Interpolator(({ path, text }, at) => {
    if (path.length !== 4 || path[0] !== 'resources' || path[1] !== 'volumes' || path[3] !== 'volume_path') {
      return undefined;
    }
    return (
      get(config, path) ??
      report.error(at, `${text} refers to no volume of this target`, 'Check the key of the volume.')
    );
  }, report);
  return interpolator.fill(config);
}

function followOnce(config: Value, text: string): string {
  const reference = wholeReference(text);
  const target = reference && get(config, reference.path);
  return isString(target) ? target.value : text;
}
