import { Refusal } from '../../errors.ts';
import type { Store } from '../../ports.ts';
import { keys } from '../keys.ts';

export async function loadBlob(store: Store, id: string): Promise<Uint8Array> {
  const blob = await store.get(keys.blob(id));
  if (blob) return blob.body;
  throw new Refusal(`${keys.blob(id)} is missing from the store`, "Restore it from the bucket's history.");
}
