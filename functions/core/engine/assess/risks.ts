import { SURPLUS } from '../handover/import.ts';
import { contains, destroys } from './order.ts';
import type { Finding } from './survey.ts';

/** Why a change may not simply go ahead. */
export interface Risk {
  readonly loses?: string;
  readonly caution?: string;
  /** The keys whose `prevent_destroy` forbids it. */
  readonly blockedBy: readonly string[];
}

/** A block that has left the bundle keeps the protection that it was last deployed with. What is gone needs none. */
export const protectedAmong = (findings: readonly Finding[]): Finding[] =>
  findings.filter(({ action, declared, entry, remote }) =>
    declared ? declared.preventDestroy && action !== 'create' : entry?.preventDestroy && remote,
  );

export function riskOf(finding: Finding, shielded: readonly Finding[]): Risk {
  const { key, kind, action, fields, applied, wanted, remote } = finding;
  const sides = applied && wanted && remote && { applied, wanted, remote };
  const caution = sides && action !== 'skip' ? kind.caution?.({ action, fields }, sides) : undefined;
  if (!destroys(finding)) return { caution, blockedBy: [] };
  return {
    loses: kind.loses?.(applied ?? {}),
    caution: key.includes(SURPLUS) ? 'it is a second copy, made by the Databricks CLI' : caution,
    blockedBy: shielded.filter((other) => other.key === key || contains(finding, other)).map((other) => other.key),
  };
}
