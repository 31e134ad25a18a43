import { asText, type JsonObject, pick } from '../../../functions/core/json.ts';
import { type Call, flag, type Routes, required } from '../call.ts';
import { collectionRoutes } from '../collection.ts';
import { applyMask } from '../documents.ts';
import { change, type Row } from '../table.ts';
import { SECRETS, UNITY_CATALOG } from './namespace.ts';
import { IN_SCHEMA, inParents, nameFields } from './securables.ts';

/** The value and the owner are never read back as they were written. */
function writeSecret(call: Call, secret: Row, mask: string): void {
  const { world, user, body } = call;
  const sent = applyMask(secret.hidden, body, mask === '*' ? 'value,owner,comment,expire_time' : mask);
  Object.assign(secret.hidden, pick(sent, 'value', 'owner'), { comment: sent.comment, expire_time: sent.expire_time });
  change(secret, {
    comment: sent.comment,
    expire_time: sent.expire_time,
    effective_owner: secret.hidden.owner ?? secret.creator,
    update_time: world.nextTimestamp(),
    updated_by: user,
  });
}

export const catalogSecretRoutes: Routes = collectionRoutes({
  path: `${UNITY_CATALOG}/secrets`,
  entity: SECRETS,
  paging: { key: 'secrets', mayBeEmpty: true },
  list: inParents(IN_SCHEMA),
  create(call) {
    const { world, user } = call;
    const doc: JsonObject = { ...nameFields(call, IN_SCHEMA), create_time: world.nextTimestamp(), created_by: user };
    const secret = world.table(SECRETS).addNew(asText(doc.full_name), user, doc);
    writeSecret(call, secret, '*');
    return secret;
  },
  update: (call, secret) => writeSecret(call, secret, required(call, 'update_mask')),
  read: (call, { doc, hidden }) => (flag(call, 'include_value') ? { ...doc, effective_value: hidden.value } : doc),
});
