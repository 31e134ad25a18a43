import { asText, type JsonObject, omit } from '../json.ts';
import { done, type Existing } from './kind.ts';
import { created, nameFrom } from './shared/answers.ts';
import { patchOf, touches } from './shared/changes.ts';
import { defineKind } from './shared/define.ts';
import { compactJson, ETAG, editedInUi, holdsDocument, serialised } from './shared/documents.ts';
import { createInParent, ensureParent, mayBeIn, WORKSPACE_PATH } from './shared/folders.ts';
import { itemPath } from './shared/rest.ts';
import { filled, writeOnly } from './shared/rules.ts';

const SPACES = '/api/2.0/genie/spaces';
const INPUTS = ['description', 'parent_path', 'serialized_space', 'title', 'warehouse_id'];

export const genieSpaces = defineKind({
  type: 'genie_spaces',
  inputs: INPUTS,
  fields: {
    etag: ETAG,
    parent_path: { ...WORKSPACE_PATH, filled: true },
    title: filled('the workspace names a space that has no title'),
    serialized_space: {
      ...writeOnly('the workspace moves it to its newest format, so its etag tells whether it was edited'),
      canonical: compactJson,
      heldAs: holdsDocument,
    },
  },
  nameOf: nameFrom('title'),
  permissionsOn: { objectType: 'genie' },
  urlPath: (id) => `genie/rooms/${id}`,
  loses: () => 'all its conversations',
  prepare: (config) => ({ ...omit(config, 'file_path'), serialized_space: serialised(config.serialized_space) }),
  ...editedInUi('serialized_space'),
  read: (call) => get(call),

  async find({ api, config }) {
    const all = await api.list(SPACES, 'spaces');
    const titled = all.filter((space) => !config.title || space.title === config.title);
    return titled
      .filter((space) => mayBeIn(config.parent_path, space.parent_path))
      .map((space) => asText(space.space_id));
  },

  async create(call) {
    const { space_id, etag } = await createInParent(call, () => call.api.post(SPACES, call.config));
    return { ...created(space_id, { etag }), memo: { etag } };
  },

  async update(call) {
    if (touches(call.fields, 'parent_path')) await ensureParent(call);
    // Without the etag: the workspace changes it when it moves a space to a new format, and would refuse the old one.
    const { etag } = await call.api.patch(itemPath(SPACES, call.id), {
      ...call.config,
      ...patchOf(call, ['description']),
    });
    return done({ saved: { etag }, memo: { etag } });
  },

  settle: async (call) => done({ saved: { etag: call.memo.etag ?? (await get(call)).etag } }),

  async delete({ api, id }) {
    await api.delete(itemPath(SPACES, id));
    return done();
  },
});

/** The etag comes only with the content. */
const get = ({ api, id }: Existing): Promise<JsonObject> =>
  api.get(itemPath(SPACES, id), { include_serialized_space: true });
