import type { ResolveOptions } from '../bundle/types.ts';

/** People write a host with or without its scheme, and often paste a path or `?o=…` after it. */
export function originOf(host: string): string | undefined {
  const url = host.includes('://') ? host.trim() : `https://${host.trim()}`;
  return URL.canParse(url) ? new URL(url).origin : undefined;
}

/** Refuses a bundle that was written for another workspace than the one that its credentials are for. */
export const hostGuard =
  (allowedHost: string): NonNullable<ResolveOptions['refuseHost']> =>
  (host) =>
    originOf(host) === originOf(allowedHost)
      ? undefined
      : {
          summary: `workspace.host is ${host}, but this deployment goes to ${allowedHost}`,
          hint: 'Correct or remove workspace.host for this target, or deploy the target to the workspace that it names.',
        };
