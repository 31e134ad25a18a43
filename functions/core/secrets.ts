import { asText, isObject, type Json } from './json.ts';

export const REDACTED = '[redacted]';

const SECRET_WORD = /secret|passw|token|credential|plaintext|authorization|(api|access|account|private)[\W_]?key/i;
/** `credential_name` and the like point at a secret without being one. */
const POINTER = /_(name|scope|type|url|endpoint)$/;
/** Below this length a value such as `1` or `dev` would blot out ordinary words. Diffs still mask it by its key. */
const SHORTEST_MASKED_IN_TEXT = 4;

export const isSecretKey = (key: string): boolean =>
  key === 'spark_env_vars' || (SECRET_WORD.test(key) && !POINTER.test(key));

/** `value` with `replace` applied to each scalar under a secret-looking key, or in a pair with such a name. */
export function mapSecrets(value: Json, replace: (secret: string) => Json, hidden = false): Json {
  if (Array.isArray(value)) return value.map((item) => mapSecrets(item, replace, hidden));
  if (!isObject(value)) return hidden && value !== null && value !== '' ? replace(`${value}`) : value;
  const isSecretPair = isSecretKey(asText(value.name ?? value.key));
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => {
      const hides = hidden || isSecretKey(key) || (isSecretPair && (key === 'value' || key === 'default'));
      return [key, item === undefined ? item : mapSecrets(item, replace, hides)];
    }),
  );
}

export function secretsIn(value: Json | undefined): string[] {
  const found: string[] = [];
  mapSecrets(value ?? null, (secret) => found.push(secret));
  return found.filter((secret) => secret !== 'true' && secret !== 'false');
}

export type Mask = (text: string) => string;

/** Hides each secret, also as an error message would quote it from a JSON body or a URL. */
export function maskFor(secrets: Iterable<string>): Mask {
  const spellings = [...new Set(secrets)]
    .filter((secret) => secret.length >= SHORTEST_MASKED_IN_TEXT)
    .flatMap((secret) => [
      secret,
      JSON.stringify(secret).slice(1, -1),
      encodeURIComponent(Buffer.from(secret).toString()),
    ]);
  const longestFirst = [...new Set(spellings)].sort((a, b) => b.length - a.length);
  if (longestFirst.length === 0) return (text) => text;
  const pattern = new RegExp(longestFirst.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|'), 'g');
  return (text) => text.replace(pattern, REDACTED);
}
