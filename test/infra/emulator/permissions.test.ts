import { expect, test } from 'vitest';
import { emulatorByHand } from '../../support/emulator-by-hand.ts';

const acl = (...entries) => ({
  access_control_list: entries.map(([user_name, permission_level]) => ({ user_name, permission_level })),
});
const direct = ({ access_control_list }) =>
  access_control_list.flatMap(({ user_name, all_permissions }) =>
    all_permissions.filter(({ inherited }) => !inherited).map(({ permission_level }) => [user_name, permission_level]),
  );

test.each([
  ['dashboards', '2.0/lakeview/dashboards', (made) => made.dashboard_id],
  ['genie', '2.0/genie/spaces', (made) => made.space_id],
  ['alertsv2', '2.0/alerts', (made) => made.id],
  ['apps', '2.0/apps', (made) => made.name],
  ['sql/warehouses', '2.0/sql/warehouses', (made) => made.id],
  ['serving-endpoints', '2.0/serving-endpoints', (made) => made.id],
  ['vector-search-endpoints', '2.0/vector-search/endpoints', (made) => made.id],
  ['database-instances', '2.0/database/instances', (made) => made.name],
  ['database-projects', '2.0/postgres/projects?project_id=shop', (made) => made.response.project_id],
])('permissions on %s are replaced whole', (type, path, idOf) => {
  const { post, put, get, outcome } = emulatorByHand();
  const url = `2.0/permissions/${type}/${idOf(post(path, { name: 'thing', display_name: 'thing' }))}`;
  put(url, acl(['ana', 'CAN_MANAGE']));
  put(url, acl(['ben', 'CAN_MANAGE']));
  expect(direct(get(url))).toEqual([['ben', 'CAN_MANAGE']]);
  expect(outcome('GET', `2.0/permissions/${type}/other`)).toBe('404 RESOURCE_DOES_NOT_EXIST');
});

test('a folder is secured under its object id', () => {
  const { put, get } = emulatorByHand();
  const url = `2.0/permissions/directories/${get('2.0/workspace/get-status?path=/Workspace/Shared').object_id}`;
  expect(direct(put(url, acl(['ana', 'CAN_READ'])))).toEqual([['ana', 'CAN_READ']]);
});

test('a job keeps exactly one owner, and the admins inherit', () => {
  const { post, get, outcome } = emulatorByHand();
  const url = `2.0/permissions/jobs/${post('2.2/jobs/create', {}).job_id}`;
  expect(outcome('PUT', url, acl(['ana', 'CAN_MANAGE']))).toBe('400 INVALID_PARAMETER_VALUE');
  expect(outcome('PUT', url, acl(['ana', 'IS_OWNER'], ['ben', 'IS_OWNER']))).toBe('400 INVALID_PARAMETER_VALUE');
  expect(get(url).access_control_list).toMatchObject([
    { user_name: 'tester@databricks.com', all_permissions: [{ permission_level: 'IS_OWNER' }] },
    { group_name: 'admins', all_permissions: [{ inherited: true }] },
  ]);
});

test("a scope starts with its creator's ACL, and takes its ACLs and secrets with it", () => {
  const { post, get, outcome } = emulatorByHand();
  const scope = 'vendor';
  post('2.0/secrets/scopes/create', { scope });
  post('2.0/secrets/acls/put', { scope, principal: 'team', permission: 'READ' });
  post('2.0/secrets/put', { scope, key: 'token', string_value: 'value' });
  post('2.0/secrets/acls/delete', { scope, principal: 'tester@databricks.com' });
  expect(get('2.0/secrets/acls/list?scope=vendor').items).toEqual([{ principal: 'team', permission: 'READ' }]);
  post('2.0/secrets/scopes/delete', { scope });
  post('2.0/secrets/scopes/create', { scope });
  expect(outcome('GET', '2.0/secrets/acls/get?scope=vendor&principal=team')).toBe('404 RESOURCE_DOES_NOT_EXIST');
  expect(get('2.0/secrets/list?scope=vendor')).toEqual({});
});
