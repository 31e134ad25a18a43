import type { Json, JsonObject } from '../../functions/core/json.ts';
import { invalid } from './api-error.ts';
import { argument, type Call } from './call.ts';

export interface Paging {
  /** The response's field for the items. */
  readonly key: string;
  readonly sizeArgument?: string;
  readonly size?: number;
  readonly maxSize?: number;
  /** Unity Catalog filters after paging, so a page can be empty yet not the last. */
  readonly mayBeEmpty?: boolean;
}

export const tokenFor = (offset: number): string => Buffer.from(`offset:${offset}`).toString('base64');

export function offsetOf(call: Call): number {
  const token = argument(call, 'page_token');
  if (!token) return 0;
  const offset = /^offset:(\d+)$/.exec(Buffer.from(token, 'base64').toString())?.[1];
  if (offset === undefined) throw invalid(`Invalid page token: ${token}`);
  return Number(offset);
}

/** One page of a list. As in Databricks, an empty list is left out of the response. */
export function page(call: Call, items: readonly Json[], paging: Paging): JsonObject {
  const { key, sizeArgument = 'page_size', size = 100, maxSize = Infinity, mayBeEmpty } = paging;
  const asked = Number(argument(call, sizeArgument));
  if (!Number.isInteger(asked) || asked < 0 || asked > maxSize) {
    throw invalid(`Invalid ${sizeArgument}: ${argument(call, sizeArgument)}`);
  }
  const { pageSize } = call.world.options;
  if (mayBeEmpty && pageSize && !argument(call, 'page_token')) return { next_page_token: tokenFor(0) };
  const start = offsetOf(call);
  const end = start + Math.min(asked || size, pageSize ?? Infinity);
  return {
    [key]: unlessEmpty(items.slice(start, end)),
    next_page_token: end < items.length ? tokenFor(end) : undefined,
  };
}

export const unlessEmpty = <T>(items: T[]): T[] | undefined => (items.length > 0 ? items : undefined);
