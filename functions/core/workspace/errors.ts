/**
 * - `refused`: the workspace said no, and nothing happened.
 * - `throttled`: nothing happened, and the same call may work later.
 * - `unknown`: a timeout, a broken connection or a 5xx. The call may have taken effect, or still may.
 */
export type Verdict = 'refused' | 'throttled' | 'unknown';

export interface WorkspaceErrorDetails {
  readonly verdict: Verdict;
  /** Absent when no answer came. */
  readonly status?: number;
  readonly code?: string;
  readonly retryAfterSeconds?: number;
  /** The `metadata` of the answer's `ErrorInfo` detail. */
  readonly metadata?: Readonly<Record<string, string>>;
}

export class WorkspaceError extends Error {
  constructor(
    message: string,
    readonly details: WorkspaceErrorDetails,
  ) {
    super(message);
  }
}

/** The details of a definite "no" from the workspace, and `undefined` for any other error. */
export const refusalIn = (error: unknown): (WorkspaceErrorDetails & { readonly message: string }) | undefined =>
  error instanceof WorkspaceError && error.details.verdict === 'refused'
    ? { ...error.details, message: error.message }
    : undefined;

export const isUnanswered = (error: unknown): boolean =>
  error instanceof WorkspaceError && error.details.verdict === 'unknown';

export const hasCode = (error: unknown, code: string): boolean => refusalIn(error)?.code === code;

export function isMissing(error: unknown): boolean {
  const refusal = refusalIn(error);
  if (!refusal) return false;
  if (refusal.status === 404 || refusal.code === 'RESOURCE_DOES_NOT_EXIST' || refusal.code === 'NOT_FOUND') return true;
  // Jobs, runs and clusters report their absence as a bad parameter.
  const absent = /\b(job|run|cluster) \S+ (does not|doesn't) exist/i;
  return refusal.code === 'INVALID_PARAMETER_VALUE' && absent.test(refusal.message);
}

export function alreadyExists(error: unknown): boolean {
  const refusal = refusalIn(error);
  if (!refusal) return false;
  if (refusal.code?.endsWith('ALREADY_EXISTS') || (refusal.status === 409 && !refusal.code)) return true;
  return /already exists/i.test(refusal.message);
}

/** The call's result, or `undefined` if what it names does not exist. */
export async function unlessMissing<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}
