import { asText, type JsonObject, pick } from '../json.ts';
import { done, type Kind } from './kind.ts';
import { created, nameFrom } from './shared/answers.ts';
import { defineKind } from './shared/define.ts';
import { findByName } from './shared/rest.ts';
import { filled, ID_FIELD, NO_UPDATE } from './shared/rules.ts';

const SCOPES = '/api/2.0/secrets/scopes';
const INPUTS = ['scope', 'scope_backend_type', 'backend_azure_keyvault'];

const nameOf = nameFrom('scope');

/** A bundle and the list call these fields one thing, and the create call another. */
const asCreated = ({ name, backend_type, keyvault_metadata }: JsonObject): JsonObject =>
  pick({ scope: name, scope_backend_type: backend_type, backend_azure_keyvault: keyvault_metadata }, ...INPUTS);

/** There is no call for one scope, and names ignore case. */
const read: Kind['read'] = async ({ api, id }) => {
  const scopes = await api.list(`${SCOPES}/list`, 'scopes');
  const scope = scopes.find(({ name }) => asText(name).toLowerCase() === id.toLowerCase());
  return scope && { ...scope, ...asCreated(scope) };
};

export const secretScopes = defineKind({
  type: 'secret_scopes',
  inputs: INPUTS,
  fields: {
    ...NO_UPDATE,
    scope: { ...ID_FIELD, canonical: (name) => name.toLowerCase() },
    scope_backend_type: filled('by default Databricks keeps the secrets', 'DATABRICKS'),
  },
  nameOf,
  loses: (applied) => (applied.scope_backend_type === 'AZURE_KEYVAULT' ? undefined : 'all the secrets in it'),
  prepare: (config) => ({ ...pick(config, ...INPUTS), ...asCreated(config) }),
  read,
  find: findByName(nameOf, read),

  async create({ api, config }) {
    await api.post(`${SCOPES}/create`, config);
    return created(config.scope);
  },

  async delete({ api, id }) {
    await api.post(`${SCOPES}/delete`, { scope: id });
    return done();
  },
});
