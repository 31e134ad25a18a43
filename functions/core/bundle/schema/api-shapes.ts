import { member } from '../../json.ts';
import generated from './api.generated.json' with { type: 'json' };
import { GRANT_TYPE, RESOURCE_TYPES, type ResourceType } from './resource-types.ts';
import { permissionsOf } from './root-shape.ts';
import { BOOLEAN, joined, listOf, mapOf, type ObjectShape, objectOf, oneOf, type Shape, texts } from './shape.ts';

const OBJECTS: Readonly<Record<string, Readonly<Record<string, string>>>> = generated.objects;
const ENUMS: Readonly<Record<string, readonly string[]>> = generated.enums;
const PRIMITIVES = ['string', 'int', 'float', 'bool', 'any'] as const;

const built = new Map<string, Shape>(PRIMITIVES.map((type) => [type, { type }]));

/** Reads the generator's notation, such as `[]jobs.Task`. */
export function apiShape(name: string): Shape {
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

/** Each type's shape is built when it is first asked for, since a step of a change needs only its own. */
function byType(shapeOf: (type: ResourceType) => ObjectShape): (type: string) => ObjectShape | undefined {
  const shapes = new Map<string, ObjectShape>();
  return (name) => {
    const type = member(RESOURCE_TYPES, name);
    if (type && !shapes.has(name)) shapes.set(name, shapeOf(type));
    return shapes.get(name);
  };
}

export const configShapeOf = byType(configShape);

export const readShapeOf = byType(({ read, alsoRead = {} }) => joined(...read.map(apiShape), objectOf(alsoRead)));
