import type { Statement } from '../../aws/roles.ts';
import type { Resolve } from './resources.ts';

export type Policy = (action: string, resource: string) => boolean;

const WILDCARDS: Readonly<Record<string, string>> = { '*': '.*', '?': '.' };

const patternOf = (text: string): RegExp =>
  new RegExp(`^${text.replace(/[\\^$.*+?()[\]{}|]/g, (sign) => WILDCARDS[sign] ?? `\\${sign}`)}$`, 's');

/** IAM's verdict for a role that only allows. A statement with a condition allows nothing that is asked directly. */
export function policyOf(statements: readonly Statement[], resolve: Resolve): Policy {
  const grants = statements
    .filter(({ Condition }) => !Condition)
    .map(({ Action, Resource }) => ({
      actions: Action.map(patternOf),
      resources: Resource.map(resolve).map(patternOf),
    }));
  return (action, resource) =>
    grants.some(
      ({ actions, resources }) =>
        actions.some((pattern) => pattern.test(action)) && resources.some((pattern) => pattern.test(resource)),
    );
}
