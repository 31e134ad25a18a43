import { member } from '../../json.ts';
import generated from './api.generated.json' with { type: 'json' };
import { GRANT_TYPE, RESOURCE_TYPES, type ResourceType, USER_TYPE } from './resource-types.ts';
import { permissionsOf, rootShape } from './root-shape.ts';
import { BOOLEAN, joined, listOf, mapOf, type ObjectShape, objectOf, oneOf, type Shape, texts } from './shape.ts';

const OBJECTS: Readonly<Record<string, Readonly<Record<string, string>>>> = generated.objects;
const ENUMS: Readonly<Record<string, readonly string[]>> = generated.enums;
const PRIMITIVES = ['string', 'int', 'float', 'bool', 'any'] as const;

const built = new Map<string, Shape>(PRIMITIVES.map((type) => [type, { type }]));

/** Reads the generator's notation, such as `[]jobs.Task`. */
function apiShape(name: string): Shape {
  if (name.startsWith('[]')) return listOf(apiShape(name.slice(2)));
  if (name.startsWith('{}')) return mapOf(apiShape(name.slice(2)));
  const known = built.get(name);
  if (known) return known;
  const choices = ENUMS[name];
  if (choices) return oneOf(...choices);
  const definition = OBJECTS[name];
  if (!definition) throw new Error(`api.generated.json lacks ${name}; run "npm run generate:schema"`);

  const types = Object.entries(definition);
  const fields = new Map<string, Shape>();
  const required = types.filter(([, type]) => type.endsWith('!')).map(([field]) => field);
  const shape: Shape = { type: 'object', fields, required };
  // Registered before its fields are filled in, because a task can hold a task.
  built.set(name, shape);
  for (const [field, type] of types) fields.set(field, apiShape(type.replace('!', '')));
  return shape;
}

function configShape({ sent, own = {}, required = [], borrowed = {}, levels, grants }: ResourceType): ObjectShape {
  return joined(
    objectOf({ ...texts('id', 'url', 'modified_status'), lifecycle: objectOf({ prevent_destroy: BOOLEAN }) }),
    apiShape(sent ?? 'any'),
    objectOf(own, ...required),
    objectOf(Object.fromEntries(Object.entries(borrowed).map(([field, type]) => [field, apiShape(type)]))),
    objectOf(levels ? { permissions: permissionsOf(apiShape(levels)) } : {}),
    objectOf(grants ? { grants: listOf(apiShape(GRANT_TYPE)) } : {}),
  );
}

const byType = (shapeOf: (type: ResourceType) => ObjectShape): Record<string, ObjectShape> =>
  Object.fromEntries(Object.entries(RESOURCE_TYPES).map(([name, type]) => [name, shapeOf(type)]));

const CONFIG_SHAPES = byType(configShape);
const READ_SHAPES = byType(({ read, alsoRead = {} }) => joined(...read.map(apiShape), objectOf(alsoRead)));

export const configShapeOf = (type: string): ObjectShape | undefined => member(CONFIG_SHAPES, type);

export const readShapeOf = (type: string): ObjectShape | undefined => member(READ_SHAPES, type);

/** A whole config file. */
export const BUNDLE_SHAPE = rootShape(
  objectOf(Object.fromEntries(Object.entries(CONFIG_SHAPES).map(([type, shape]) => [type, mapOf(shape)]))),
  joined(apiShape(USER_TYPE), objectOf(texts('short_name', 'domain_friendly_name'))),
);
