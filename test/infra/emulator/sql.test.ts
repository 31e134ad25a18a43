import { expect, test } from 'vitest';
import { emulatorByHand, HOME } from '../../support/emulator-by-hand.ts';

const DASHBOARDS = '2.0/lakeview/dashboards';

test('a dashboard needs its folder, and its name is unique there', () => {
  const { post, get, outcome } = emulatorByHand();
  const sent = {
    display_name: 'Sales',
    parent_path: '/Workspace/Shared/bi',
    serialized_dashboard: '{"datasets":[{}]}',
  };
  expect(outcome('POST', DASHBOARDS, sent)).toBe('404 RESOURCE_DOES_NOT_EXIST');
  post('2.0/workspace/mkdirs', { path: sent.parent_path });
  const made = post(`${DASHBOARDS}?dataset_catalog=lake`, sent);
  expect(made).toMatchObject({
    parent_path: '/Shared/bi',
    serialized_dashboard: '{"datasets":[{"catalog":"lake"}]}\n',
  });
  expect(get('2.0/workspace/get-status?path=/Shared/bi/Sales.lvdash.json').resource_id).toBe(made.dashboard_id);
  expect(outcome('POST', DASHBOARDS, sent)).toBe('409 ALREADY_EXISTS');
});

test('an edit moves the etag, and leaves the published dashboard behind', () => {
  const { post, patch, get, outcome } = emulatorByHand();
  const { dashboard_id, etag } = post(DASHBOARDS, { display_name: 'Sales' });
  const path = `${DASHBOARDS}/${dashboard_id}`;
  post(`${path}/published`, {});
  const edited = patch(path, { display_name: 'Orders', etag });
  expect(edited.path).toBe(`${HOME}/Orders.lvdash.json`);
  expect(Date.parse(get(`${path}/published`).revision_create_time)).toBeLessThan(Date.parse(edited.update_time));
  expect(outcome('PATCH', path, { etag })).toBe('409 RESOURCE_CONFLICT');
});

test('a dashboard is trashed with its folder, and can still be read', () => {
  const { post, get, names } = emulatorByHand();
  post('2.0/workspace/mkdirs', { path: '/Shared/bi' });
  const { dashboard_id } = post(DASHBOARDS, { display_name: 'Sales', parent_path: '/Shared/bi' });
  post('2.0/workspace/delete', { path: '/Shared/bi', recursive: true });
  expect(get(`${DASHBOARDS}/${dashboard_id}`).lifecycle_state).toBe('TRASHED');
  expect(names()).toEqual([]);
});

test("a Genie space's etag comes only with its content, and moves only with it", () => {
  const { post, patch, get } = emulatorByHand();
  const { space_id, etag } = post('2.0/genie/spaces', { title: 'Ask', serialized_space: '{"version":1}' });
  const path = `2.0/genie/spaces/${space_id}`;
  expect(get(path)).not.toHaveProperty('etag');
  expect(JSON.parse(get(`${path}?include_serialized_space=true`).serialized_space).version).toBe(2);
  expect(patch(path, { title: 'Tell' }).etag).toBe(etag);
  expect(patch(path, { serialized_space: '{"version":2}' }).etag).not.toBe(etag);
});

test('a deleted alert can be read until it is purged', () => {
  const { post, remove, get, outcome } = emulatorByHand();
  const path = `2.0/alerts/${post('2.0/alerts', { display_name: 'Late' }).id}`;
  remove(path);
  expect(get(path).lifecycle_state).toBe('DELETED');
  remove(`${path}?purge=true`);
  expect(outcome('GET', path)).toBe('404 RESOURCE_DOES_NOT_EXIST');
});
