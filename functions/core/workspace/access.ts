/** An entry of an access list names its principal in one of these. */
export const PRINCIPAL_FIELDS = ['user_name', 'service_principal_name', 'group_name'] as const;

/** What a principal may do with a secret scope, weakest first. */
export const SCOPE_LEVELS: readonly string[] = ['READ', 'WRITE', 'MANAGE'];
