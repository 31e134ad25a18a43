import { asText, type JsonObject } from '../../json.ts';
import { unlessMissing } from '../../workspace/errors.ts';
import type { Query } from '../../workspace/transport.ts';
import { type Creating, done, type Kind, wait } from '../kind.ts';
import { created } from './answers.ts';

export const itemPath = (collection: string, id: string): string => `${collection}/${encodeURIComponent(id)}`;

interface NamedCollection {
  readonly path: string;
  readonly nameOf: Kind['nameOf'];
  /** The field of an answer that holds the id, which is the name as the workspace spells it. */
  readonly idField?: string;
  readonly deleteQuery?: Query;
}

type Calls = Required<Pick<Kind, 'nameOf' | 'read' | 'find' | 'create' | 'delete'>>;

/** The calls of a REST collection whose items go by the name that the bundle gives them. */
export function namedCollection({ path, nameOf, idField = 'name', deleteQuery }: NamedCollection): Calls {
  const read: Kind['read'] = ({ api, id }) => api.get(itemPath(path, id));
  return {
    nameOf,
    read,
    find: findByName(nameOf, read, idField),
    create: async ({ api, config }) => created((await api.post(path, config))[idField] ?? nameOf(config)),
    async delete({ api, id }) {
      await api.delete(itemPath(path, id), deleteQuery);
      return done();
    },
  };
}

/** `gone` where a delete is accepted at once and carried out later. */
export const untilMissing =
  (noun: string, collection: string): NonNullable<Kind['gone']> =>
  async ({ api, id }) =>
    (await unlessMissing(api.get(itemPath(collection, id)))) ? wait(`${noun} "${id}" is being deleted`) : done();

/** `find` where the id is known before the create. */
export function findByName(
  nameOf: Kind['nameOf'],
  read: Kind['read'],
  idField = 'name',
): (call: Creating) => Promise<string[]> {
  return async (call) => {
    const id = nameOf(call.config);
    const found: JsonObject | undefined = id ? await unlessMissing(read({ ...call, id })) : undefined;
    return id && found ? [asText(found[idField]) || id] : [];
  };
}
