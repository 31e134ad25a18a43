import { nameFrom } from './shared/answers.ts';
import { defineKind } from './shared/define.ts';
import { namedCollection } from './shared/rest.ts';
import { each, filled, immutable, writeOnly } from './shared/rules.ts';
import { patchFields, RENAMEABLE, UNITY_CATALOG, withoutTrailingSlash } from './shared/unity-catalog.ts';

const LOCATIONS = `${UNITY_CATALOG}/external-locations`;
const ACCESS = ['credential_name', 'encryption_details', 'file_event_queue'];
const SETTINGS = [...ACCESS, 'comment', 'enable_file_events', 'fallback', 'read_only', 'skip_validation', 'url'];

export const externalLocations = defineKind({
  type: 'external_locations',
  inputs: ['name', ...SETTINGS],
  fields: {
    name: RENAMEABLE,
    ...each(ACCESS, immutable('how the storage is reached is settled at creation')),
    url: { canonical: withoutTrailingSlash, because: 'a slash at the end names the same place' },
    enable_file_events: filled('the workspace decides whether file events are on by default'),
    skip_validation: writeOnly('it only says how to check a write'),
  },
  securable: 'external_location',
  ...namedCollection({ path: LOCATIONS, nameOf: nameFrom('name'), deleteQuery: { force: true } }),
  update: patchFields(LOCATIONS, SETTINGS),
});
