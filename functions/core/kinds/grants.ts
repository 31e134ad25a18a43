import { ENTRIES } from '../diff/paths.ts';
import { asList, asObjects, asText, type JsonObject } from '../json.ts';
import { done, type Outcome, type Subject } from './kind.ts';
import { defineKind } from './shared/define.ts';
import { keyedBy } from './shared/rules.ts';
import { UNITY_CATALOG } from './shared/unity-catalog.ts';

const ALL = 'ALL_PRIVILEGES';

/** The privileges on a Unity Catalog object. Its id is the object's, such as `schema/main.raw`. */
export const grants = defineKind({
  type: 'grants',
  fields: { [ENTRIES]: keyedBy('principal') },
  nameOf: () => undefined,
  prepare: (config) => (config[ENTRIES] ? { ...config, [ENTRIES]: asObjects(config[ENTRIES]).map(normalise) } : config),

  async read({ api, id }) {
    const [securable_type, full_name] = splitId(id);
    const assignments = await api.list(pathOf(id), 'privilege_assignments', { max_results: 0 });
    const held = assignments.filter(({ principal, privileges }) => principal && asList(privileges).length > 0);
    return { securable_type, full_name, [ENTRIES]: held.map(normalise) };
  },

  async explain({ config, remote }) {
    const dropped = droppedFrom(asObjects(remote[ENTRIES]), config);
    return dropped.length > 0 ? `revokes every privilege of ${dropped.join(', ')}` : undefined;
  },

  create: (call) => grant(call, []),
  update: (call) => grant(call, asObjects(call.remote[ENTRIES])),
});

function splitId(id: string): [type: string, name: string] {
  const slash = id.indexOf('/');
  return [id.slice(0, slash), id.slice(slash + 1)];
}

const pathOf = (id: string): string => `${UNITY_CATALOG}/permissions/${splitId(id).map(encodeURIComponent).join('/')}`;

/** Beside ALL_PRIVILEGES the workspace may list those that it implies. */
function normalise({ principal, privileges }: JsonObject): JsonObject {
  const names = [...new Set(asList(privileges).map(asText))].sort();
  return { principal, privileges: names.includes(ALL) ? [ALL] : names };
}

function droppedFrom(current: readonly JsonObject[], config: JsonObject): string[] {
  const kept = new Set(asObjects(config[ENTRIES]).map(({ principal }) => principal));
  const principals = current.map(({ principal }) => asText(principal));
  return principals.filter((principal) => !kept.has(principal)).sort();
}

/** Removing ALL_PRIVILEGES takes away whatever the same change does not add. */
async function grant({ api, config }: Subject, current: readonly JsonObject[]): Promise<Outcome> {
  const id = `${asText(config.securable_type)}/${asText(config.full_name)}`;
  const wanted = asObjects(config[ENTRIES]);
  const changes = [
    ...wanted.map(({ principal, privileges }) => ({
      principal,
      add: privileges,
      remove: asList(privileges).includes(ALL) ? undefined : [ALL],
    })),
    ...droppedFrom(current, config).map((principal) => ({ principal, remove: [ALL] })),
  ];
  if (changes.length > 0) await api.patch(pathOf(id), { changes });
  return done({ id });
}
