import type * as z from 'zod';
import type { Clock } from '../../core/clock.ts';
import type { Forge } from '../../core/forge.ts';
import type { Fetch } from '../http.ts';

export interface ForgeSite {
  /** The forge's web address, without a trailing slash. */
  readonly url: string;
  readonly fetch: Fetch;
  readonly clock: Clock;
}

export interface ForgeDefinition<Credentials = unknown> {
  readonly schema: z.ZodType<Credentials>;
  /** What the forge's secret should hold, for the error when it does not. */
  readonly expected: string;
  connect(site: ForgeSite, credentials: Credentials): Forge;
}
