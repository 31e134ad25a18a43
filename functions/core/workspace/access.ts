import { asObjects, type JsonObject, pick } from '../json.ts';

/** An entry of an access list names its principal in one of these. */
export const PRINCIPAL_FIELDS = ['user_name', 'service_principal_name', 'group_name'] as const;

/** What a principal may do with a secret scope, weakest first. */
export const SCOPE_LEVELS: readonly string[] = ['READ', 'WRITE', 'MANAGE'];

/** What an object's access control list gives directly, with one entry for each principal and level. */
export const directAccessIn = (answer: JsonObject): JsonObject[] =>
  asObjects(answer.access_control_list).flatMap((entry) =>
    asObjects(entry.all_permissions)
      .filter(({ inherited }) => !inherited)
      .map(({ permission_level }) => ({ permission_level, ...pick(entry, ...PRINCIPAL_FIELDS) })),
  );
