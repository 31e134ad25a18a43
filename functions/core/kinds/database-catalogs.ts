import { nameFrom } from './shared/answers.ts';
import { defineKind } from './shared/define.ts';
import { namedCollection } from './shared/rest.ts';
import { CREATE_OPTION, NO_UPDATE } from './shared/rules.ts';
import { explorerPath, NAME_PART } from './shared/unity-catalog.ts';

export const databaseCatalogs = defineKind({
  type: 'database_catalogs',
  inputs: ['name', 'database_instance_name', 'database_name'],
  fields: { ...NO_UPDATE, name: NAME_PART, create_database_if_not_exists: CREATE_OPTION },
  urlPath: (id) => explorerPath(id),
  ...namedCollection({ path: '/api/2.0/database/catalogs', nameOf: nameFrom('name') }),
});
