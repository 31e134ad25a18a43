import { diffOf } from '../../diff/three-way.ts';
import type { FieldRule } from '../../diff/types.ts';
import { canonicalJson, type Json, parseJson } from '../../json.ts';
import type { Kind } from '../kind.ts';
import { isUnder, touches } from './changes.ts';

export const ETAG: FieldRule = { tracked: true, because: 'it was edited in the workspace' };

/** A document as the API takes it, whether the bundle gives its text or writes it inline. */
export const serialised = (document: Json | undefined): string | undefined =>
  document === undefined || typeof document === 'string' ? document : canonicalJson(document);

/** The same text for all layouts of one JSON document. */
export function compactJson(text: string): string {
  try {
    return canonicalJson(parseJson(text));
  } catch {
    return text;
  }
}

/** For a resource whose content, in `field`, people also edit in the UI. The workspace rewrites it, so its etag tells. */
export function editedInUi(field: string): Required<Pick<Kind, 'refine' | 'caution'>> {
  const contentOf = (document: Json | undefined): string => compactJson(serialised(document) ?? '');
  return {
    // Three copies of a document that calls for nothing would only weigh the plan down.
    refine: ({ fields }) => diffOf(fields.filter((change) => change.action !== 'skip' || !isUnder(change, field))),
    caution: ({ fields }, { wanted, remote }) =>
      touches(fields, 'etag') && contentOf(wanted[field]) !== contentOf(remote[field])
        ? 'it was edited in the workspace since the last deploy, and this overwrites those edits'
        : undefined,
  };
}
