import type { Json } from '../json.ts';
import type { Streamed } from '../streams.ts';

export type Query = Readonly<Record<string, string | number | bigint | boolean | undefined>>;

export interface WorkspaceRequest {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** From `/api/`, already escaped. */
  readonly path: string;
  readonly query?: Query;
  /** Bytes go as they are; anything else as JSON. */
  readonly body?: Json | Uint8Array | Streamed;
}

/** One authenticated request, sent once: whether to repeat it is the engine's decision. */
export interface WorkspaceTransport {
  /** With its scheme and without a trailing slash. */
  readonly host: string;
  /** The body of a 2xx answer. Anything else throws a `WorkspaceError`. */
  send(request: WorkspaceRequest): Promise<Uint8Array>;
}
