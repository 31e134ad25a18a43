import { asList, asObject, isObject, type Json, type JsonObject, member, pick } from '../json.ts';
import type { Kind } from '../kinds/kind.ts';
import { joinPattern } from './paths.ts';
import type { FieldRule, FieldRules } from './types.ts';
import { ruleWith } from './verdict.ts';

/** The fields, such as an etag, that are saved after a write so that an edit in the workspace shows. */
export const trackedIn = ({ fields }: Kind, state: JsonObject): JsonObject =>
  pick(state, ...Object.keys(fields).filter((field) => fields[field]?.tracked));

/**
 * The applied config to assume for a resource that we did not deploy. It is the wanted config, so that whatever the
 * bundle does not declare stays someone else's and whatever differs shows as drift. Where drift would be ignored but
 * the workspace can be read, it is the workspace's value, so that a difference there shows too.
 */
export function adoptedState(kind: Kind, wanted: JsonObject, remote: JsonObject): JsonObject {
  const assumed = assume(kind.fields, kind.storable?.(wanted) ?? wanted, remote, '', []);
  return { ...asObject(assumed), ...trackedIn(kind, remote) };
}

function assume(
  rules: FieldRules,
  wanted: Json | undefined,
  remote: Json | undefined,
  pattern: string,
  above: readonly FieldRule[],
): Json | undefined {
  const own = member(rules, pattern);
  const covering = own ? [own, ...above] : above;
  if (own?.heldAs) return own.heldAs(wanted, remote) ? wanted : remote;
  if (isObject(wanted)) {
    const members = Object.entries(wanted).map(([key, value]) => [
      key,
      assume(rules, value, member(asObject(remote), key), joinPattern(pattern, key), covering),
    ]);
    return Object.fromEntries(members);
  }
  if (Array.isArray(wanted) && wanted.every(isObject)) {
    return wanted.map((entry, index) => {
      const twin = own?.keyedBy ? twinOf(entry, remote, own.keyedBy) : asList(remote)[index];
      return assume(rules, entry, twin, `${pattern}[*]`, covering) ?? null;
    });
  }
  // A reference that is still open stands for a value that the resource cannot have yet.
  if (typeof wanted === 'string' && wanted.includes('${resources.')) return remote;
  const hidesDrift = ruleWith(covering, 'onDrift') && !ruleWith(covering, 'writeOnly');
  return hidesDrift ? (remote ?? wanted) : wanted;
}

const twinOf = (entry: JsonObject, list: Json | undefined, keyedBy: readonly string[]): Json | undefined =>
  asList(list).find((other) => keyedBy.every((field) => asObject(other)[field] === entry[field]));
