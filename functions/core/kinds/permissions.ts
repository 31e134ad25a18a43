import { ENTRIES } from '../diff/paths.ts';
import { asObjects, asText, type JsonObject, pick } from '../json.ts';
import { directAccessIn, PRINCIPAL_FIELDS } from '../workspace/access.ts';
import { done, type Outcome, type Subject } from './kind.ts';
import { defineKind } from './shared/define.ts';
import { keyedBy } from './shared/rules.ts';

/** The access control list of a workspace object. Its id is the object's, such as `/jobs/123`. */
export const permissions = defineKind({
  type: 'permissions',
  fields: { [ENTRIES]: keyedBy(...PRINCIPAL_FIELDS) },
  nameOf: () => undefined,

  async read({ api, id, config }) {
    const direct = directAccessIn(await api.get(pathOf(id))).map((entry) => ({
      level: entry.permission_level,
      ...principalOf(entry, config),
    }));
    return { object_id: id, [ENTRIES]: direct };
  },

  async explain({ config, remote }) {
    const [from, to] = [ownerIn(remote), ownerIn(config)];
    return from && to && from !== to ? `moves ownership from ${from} to ${to}` : undefined;
  },

  create: replaceList,
  update: replaceList,
});

const pathOf = (objectId: string): string =>
  `/api/2.0/permissions${objectId.split('/').map(encodeURIComponent).join('/')}`;

/** Whom an entry is for. */
export const principalIn = (entry: JsonObject): string =>
  asText(PRINCIPAL_FIELDS.map((field) => entry[field]).find(Boolean));

const ownerIn = (list: JsonObject): string =>
  principalIn(asObjects(list[ENTRIES]).find(({ level }) => level === 'IS_OWNER') ?? {});

/** The workspace ignores the case of a user's name, so the bundle's spelling of it is no difference. */
function principalOf(entry: JsonObject, config: JsonObject): JsonObject {
  const user = asText(entry.user_name).toLowerCase();
  const declared = asObjects(config[ENTRIES]).find(({ user_name }) => user && asText(user_name).toLowerCase() === user);
  return pick(declared ?? entry, ...PRINCIPAL_FIELDS);
}

async function replaceList({ api, config }: Subject): Promise<Outcome> {
  const id = asText(config.object_id);
  const list = asObjects(config[ENTRIES]).map((entry) => ({
    permission_level: entry.level,
    ...pick(entry, ...PRINCIPAL_FIELDS),
  }));
  await api.put(pathOf(id), { access_control_list: list });
  return done({ id });
}
