import { asObject, asText, isObject, type Json, type JsonObject, jsonIn, member } from '../../functions/core/json.ts';

export const valueAt = (doc: JsonObject, path: readonly string[]): Json | undefined =>
  path.reduce<Json | undefined>((value, key) => member(asObject(value), key), doc);

export function withValueAt(doc: JsonObject, [key, ...rest]: readonly string[], value: Json | undefined): JsonObject {
  if (key === undefined) return doc;
  return { ...doc, [key]: rest.length === 0 ? value : withValueAt(asObject(member(doc, key)), rest, value) };
}

/** Copies the fields that an `update_mask` names. One that is named but not sent is cleared. */
export const applyMask = (doc: JsonObject, sent: JsonObject, mask: string): JsonObject =>
  mask
    .split(',')
    .map((field) => field.trim().split('.'))
    .reduce((result, path) => withValueAt(result, path, valueAt(sent, path)), doc);

/** Some fields hold a JSON object as text. */
export function objectIn(text: string): JsonObject | undefined {
  const value = jsonIn(text);
  return isObject(value) ? value : undefined;
}

export const ifSet = (value: Json | undefined, complete: (value: JsonObject) => JsonObject): JsonObject | undefined =>
  isObject(value) ? complete(value) : undefined;

export const sortedBy = (docs: readonly JsonObject[], field: string): JsonObject[] =>
  docs.toSorted((a, b) => {
    const [left, right] = [asText(a[field]), asText(b[field])];
    return Number(left > right) - Number(left < right);
  });

/** Replaces the item that has the same `field`, where it stands, or else appends. */
export const upsert = (docs: readonly JsonObject[], doc: JsonObject, field: string): JsonObject[] =>
  docs.some((other) => other[field] === doc[field])
    ? docs.map((other) => (other[field] === doc[field] ? doc : other))
    : [...docs, doc];

/** SQL's LIKE, ignoring case. */
export function isLike(text: string, pattern: string): boolean {
  const escaped = pattern.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');
  return new RegExp(`^${escaped.replaceAll('%', '.*').replaceAll('_', '.')}$`, 'is').test(text);
}
