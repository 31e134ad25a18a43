import type { Context } from '../pass.ts';
import { mapChildren, rewrite, set, without } from '../value/edit.ts';
import { get, itemsOf, placeOf, type Value } from '../value/value.ts';

/** The API reads `served_models` back as `served_entities`. */
export const upgradeServedModels = (config: Value, { report }: Context): Value =>
  rewrite(config, 'resources.model_serving_endpoints.*.config', (endpoint, [, , name]) => {
    const models = get(endpoint, 'served_models');
    if (!models || itemsOf(models).length === 0) return endpoint;
    if (itemsOf(get(endpoint, 'served_entities')).length > 0) {
      report.error(
        placeOf(models),
        `the endpoint "${name}" has both served_models and served_entities`,
        'List them all under served_entities.',
      );
      return endpoint;
    }
    report.warn(
      placeOf(models),
      'served_models is deprecated',
      'Use served_entities, with entity_name and entity_version.',
    );
    return set(without(endpoint, 'served_models'), 'served_entities', mapChildren(models, asEntity));
  });

const asEntity = (model: Value): Value =>
  ['name', 'version'].reduce(
    (entity, part) => set(without(entity, `model_${part}`), `entity_${part}`, get(model, `model_${part}`)),
    model,
  );
