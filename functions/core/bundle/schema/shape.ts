import type { FieldPath } from '../../field-path.ts';

export interface ObjectShape {
  readonly type: 'object';
  readonly fields: ReadonlyMap<string, Shape>;
  readonly required: readonly string[];
}

/** What a field may hold. */
export type Shape =
  | { readonly type: 'string'; readonly choices?: readonly string[] }
  | { readonly type: 'int' | 'float' | 'bool' | 'any' }
  | { readonly type: 'list' | 'map'; readonly item: Shape }
  | ObjectShape;

export type Fields = Readonly<Record<string, Shape>>;

export const TEXT: Shape = { type: 'string' };
export const INTEGER: Shape = { type: 'int' };
export const BOOLEAN: Shape = { type: 'bool' };
export const ANYTHING: Shape = { type: 'any' };

export const oneOf = (...choices: readonly string[]): Shape => ({ type: 'string', choices });

export const listOf = (item: Shape): Shape => ({ type: 'list', item });

export const mapOf = (item: Shape): Shape => ({ type: 'map', item });

export const objectOf = (fields: Fields, ...required: readonly string[]): ObjectShape => ({
  type: 'object',
  fields: new Map(Object.entries(fields)),
  required,
});

export const texts = (...names: readonly string[]): Fields => Object.fromEntries(names.map((name) => [name, TEXT]));

/** The fields of all the objects among `shapes`. A later one replaces an earlier one of its name. */
export function joined(...shapes: readonly Shape[]): ObjectShape {
  const objects = shapes.filter((shape) => shape.type === 'object');
  return {
    type: 'object',
    fields: new Map(objects.flatMap(({ fields }) => [...fields])),
    required: objects.flatMap(({ required }) => required),
  };
}

export function partOf(shape: Shape | undefined, step: string | number): Shape | undefined {
  if (shape?.type === 'any') return shape;
  if (typeof step === 'number') return shape?.type === 'list' ? shape.item : undefined;
  if (shape?.type === 'map') return shape.item;
  return shape?.type === 'object' ? shape.fields.get(step) : undefined;
}

export const shapeAt = (shape: Shape | undefined, path: FieldPath): Shape | undefined =>
  path.reduce<Shape | undefined>(partOf, shape);

export const EXPECTED: Readonly<Record<Shape['type'], string>> = {
  string: 'text',
  int: 'a whole number',
  float: 'a number',
  bool: 'true or false',
  list: 'a list',
  map: 'a map',
  object: 'a map',
  any: 'anything',
};
