import middy, { type MiddyfiedHandler } from '@middy/core';
import type { Context } from 'aws-lambda';
import { explain } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';

export type Handler<Event, Result> = (event: Event, context: Context) => Promise<Result>;

/**
 * Middy would answer just before the timeout. Lambda would then freeze the unfinished work instead of ending it,
 * and thaw it in a later invocation, long after its lease.
 */
export const lambda = <Event, Result>(): MiddyfiedHandler<Event, Result> =>
  middy<Event, Result>({ timeoutEarlyInMillis: 0 });

export const errorFields = (error: unknown): JsonObject => ({
  error: explain(error),
  trace: error instanceof Error ? error.stack : undefined,
});
