import { asObjects, asText, type JsonObject } from '../json.ts';
import type { WorkspaceApi } from '../workspace/api.ts';
import { unlessMissing } from '../workspace/errors.ts';
import { done, type Outcome, type Subject } from './kind.ts';
import { defineKind } from './shared/define.ts';
import { keyedBy } from './shared/rules.ts';

const ACLS = '/api/2.0/secrets/acls';

/** The `permissions` of a secret scope, which have an API of their own. Its id is the scope's name. */
export const secretScopeAcls = defineKind({
  type: 'secret_scope_acls',
  fields: {
    scope_name: { onChange: 'update_id', because: 'the entries follow their scope' },
    acls: keyedBy('principal'),
  },
  nameOf: () => undefined,
  read: async ({ api, id }) => ({ scope_name: id, acls: await aclsOf(api, id) }),
  create: reconcile,
  update: reconcile,
});

const aclsOf = (api: WorkspaceApi, scope: string): Promise<JsonObject[]> =>
  api.list(`${ACLS}/list`, 'items', { scope });

const byPrincipal = (acls: readonly JsonObject[]): Map<string, string> =>
  new Map(acls.map(({ principal, permission }) => [asText(principal), asText(permission)]));

/** One call at a time: the service loses writes that overlap. */
async function reconcile({ api, config }: Subject): Promise<Outcome> {
  const scope = asText(config.scope_name);
  const wanted = byPrincipal(asObjects(config.acls));
  const current = byPrincipal(await aclsOf(api, scope));
  for (const [principal, permission] of wanted) {
    if (current.get(principal) !== permission) await api.post(`${ACLS}/put`, { scope, principal, permission });
  }
  for (const principal of current.keys()) {
    if (!wanted.has(principal)) await unlessMissing(api.post(`${ACLS}/delete`, { scope, principal }));
  }
  return done({ id: scope });
}
