import { asText, type JsonObject } from '../../functions/core/json.ts';
import { invalid } from './api-error.ts';
import type { World } from './world.ts';

export type Strings = Readonly<Record<string, string | undefined>>;

export interface EmulatorRequest {
  readonly method: string;
  /** Absolute, or a path with its query. */
  readonly url: string;
  /** Names are in lower case. */
  readonly headers?: Strings;
  readonly body?: Uint8Array | string;
}

export interface EmulatorResponse {
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: Uint8Array | string;
}

/** A request as a handler sees it. */
export interface Call {
  readonly world: World;
  readonly user: string;
  readonly origin: string;
  readonly headers: Strings;
  /** The route's placeholders, in order and decoded. */
  readonly params: readonly string[];
  /** The first placeholder. */
  readonly id: string;
  readonly query: Strings;
  readonly body: JsonObject;
  readonly bytes: Uint8Array;
}

/** Bytes are sent as they are, and nothing as `{}`. */
// biome-ignore lint/suspicious/noConfusingVoidType: only `void` admits a function without a return value.
export type Handler = (call: Call) => JsonObject | Uint8Array | void;

/** Keys read `GET /api/2.0/things/{id}`. `{path*}` spans segments, and `2.x` is any minor version. */
export type Routes = Readonly<Record<string, Handler>>;

/** An argument from the body or the query, or the empty string. */
export const argument = (call: Call, name: string): string => asText(call.body[name] ?? call.query[name]);

export const flag = (call: Call, name: string): boolean => argument(call, name) === 'true';

export function required(call: Call, name: string): string {
  const value = argument(call, name);
  if (!value) throw invalid(`Missing required field: ${name}`);
  return value;
}
