import { apiShape, configShapeOf } from './api-shapes.ts';
import { RESOURCE_TYPES, USER_TYPE } from './resource-types.ts';
import { rootShape } from './root-shape.ts';
import { joined, mapOf, objectOf, texts } from './shape.ts';

const groups = Object.keys(RESOURCE_TYPES).map((type) => [type, mapOf(configShapeOf(type) ?? apiShape('any'))]);

/** A whole config file. */
export const BUNDLE_SHAPE = rootShape(
  objectOf(Object.fromEntries(groups)),
  joined(apiShape(USER_TYPE), objectOf(texts('short_name', 'domain_friendly_name'))),
);
