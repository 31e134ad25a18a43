import { postgresKind } from './shared/postgres.ts';

export const postgresDatabases = postgresKind({
  type: 'postgres_databases',
  collection: 'databases',
  idField: 'database_id',
  nested: true,
  loses: () => 'all the data in this database',
});
