import { topField } from '../../diff/paths.ts';
import type { FieldChange } from '../../diff/types.ts';
import type { Json, JsonObject } from '../../json.ts';
import type { Updating } from '../kind.ts';

export const isUnder = ({ path }: FieldChange, ...names: readonly string[]): boolean => names.includes(topField(path));

export const touches = (fields: readonly FieldChange[], ...names: readonly string[]): boolean =>
  fields.some((field) => field.action !== 'skip' && isUnder(field, ...names));

export const touchesBesides = (fields: readonly FieldChange[], ...names: readonly string[]): boolean =>
  fields.some((field) => field.action !== 'skip' && !isUnder(field, ...names));

/** The body of a PATCH that leaves an omitted field as it is: a field that must go is sent empty. */
export function patchOf({ config, remote, fields }: Updating, names: readonly string[]): JsonObject {
  const sentFor = (name: string): Json | undefined =>
    config[name] ?? (touches(fields, name) ? emptyLike(remote[name]) : undefined);
  return Object.fromEntries(names.map((name) => [name, sentFor(name)]).filter(([, value]) => value !== undefined));
}

function emptyLike(value: Json | undefined): Json | undefined {
  if (value === undefined || value === null) return undefined;
  if (typeof value === 'object') return Array.isArray(value) ? [] : {};
  if (typeof value === 'string') return '';
  return typeof value === 'boolean' ? false : 0;
}
