import { isObject, type Json, member } from './json.ts';

/** The way from a value down to one of its parts: object keys and list positions. */
export type FieldPath = readonly (string | number)[];

/** Reads `tasks[0].task_key`. */
export const parseFieldPath = (text: string): FieldPath =>
  [...text.matchAll(/\[(\d+)\]|[^.[]+/g)].map(([name, index]) => (index === undefined ? name : Number(index)));

export const formatFieldPath = (path: FieldPath): string =>
  path.map((step, at) => (typeof step === 'number' ? `[${step}]` : at === 0 ? step : `.${step}`)).join('');

export const valueAt = (root: Json | undefined, path: FieldPath): Json | undefined =>
  path.reduce<Json | undefined>((value, step) => {
    if (typeof step === 'number') return Array.isArray(value) ? value[step] : undefined;
    return isObject(value) ? member(value, step) : undefined;
  }, root);

/** A copy of `value` with each string replaced. */
export function mapStrings(value: Json, replace: (text: string, path: FieldPath) => Json, path: FieldPath = []): Json {
  if (typeof value === 'string') return replace(value, path);
  if (Array.isArray(value)) return value.map((item, index) => mapStrings(item, replace, [...path, index]));
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) =>
      item === undefined ? [] : [[key, mapStrings(item, replace, [...path, key])]],
    ),
  );
}

export function* stringsIn(value: Json | undefined, path: FieldPath = []): Generator<[text: string, path: FieldPath]> {
  if (typeof value === 'string') {
    yield [value, path];
  } else if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) yield* stringsIn(item, [...path, index]);
  } else if (isObject(value)) {
    for (const [key, item] of Object.entries(value)) yield* stringsIn(item, [...path, key]);
  }
}
