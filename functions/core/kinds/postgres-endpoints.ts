import { postgresKind } from './shared/postgres.ts';

export const postgresEndpoints = postgresKind({
  type: 'postgres_endpoints',
  collection: 'endpoints',
  idField: 'endpoint_id',
  nested: true,
  fixed: ['endpoint_type'],
});
