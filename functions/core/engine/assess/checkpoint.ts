import * as z from 'zod';
import type { Store } from '../../ports.ts';
import { keys } from '../keys.ts';
import { AnyObject, format, putValue, readValue } from '../records/record.ts';
import type { Reads } from './survey.ts';

export const CHECKPOINT = format('checkpoint', 1, z.record(z.string(), AnyObject.nullable()));

/** Keeps what `plan` has read if it is cut short, so that a large bundle gets further with each attempt. */
export async function withCheckpoint<T>(
  store: Store,
  owner: string,
  resumes: boolean,
  plan: (reads: Reads) => Promise<T>,
): Promise<T> {
  const key = keys.checkpoint(owner);
  const reads: Reads = new Map(Object.entries((resumes && (await readValue(store, CHECKPOINT, key))) || {}));
  const before = reads.size;
  try {
    return await plan(reads);
  } catch (error) {
    if (reads.size > before) await putValue(store, CHECKPOINT, key, Object.fromEntries(reads));
    throw error;
  }
}
