import { postgresKind } from './shared/postgres.ts';

export const postgresRoles = postgresKind({
  type: 'postgres_roles',
  collection: 'roles',
  idField: 'role_id',
  nested: true,
  fixed: ['postgres_role', 'auth_method', 'identity_type'],
});
