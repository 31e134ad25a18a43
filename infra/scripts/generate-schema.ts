// Usage: npm run generate:schema -- PATH, where PATH is a checkout of github.com/databricks/databricks-sdk-go.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { API_TYPES } from '../../functions/core/bundle/schema/resource-types.ts';
import { extractTypes } from './go-types.ts';

const OUTPUT = new URL('../../functions/core/bundle/schema/api.generated.json', import.meta.url);

const sdk = process.argv[2];
if (!sdk) throw new Error('Give the path of a checkout of databricks-sdk-go.');
const read = (...path: string[]): string => readFileSync(join(sdk, ...path), 'utf8');

const version = /Version = "(.+)"/.exec(read('version', 'version.go'))?.[1];
const { objects, enums } = extractTypes(API_TYPES, (service) => read('service', service, 'model.go'));

// One type a line, so that the diff of an upgrade can be read.
const lines = (types: ReadonlyMap<string, unknown>): string =>
  [...types.keys()]
    .sort()
    .map((name) => `"${name}":${JSON.stringify(types.get(name))}`)
    .join(',\n');

writeFileSync(
  OUTPUT,
  `{"source":"databricks-sdk-go ${version}",\n"objects":{\n${lines(objects)}\n},\n"enums":{\n${lines(enums)}\n}}\n`,
);
console.log(`${objects.size} objects and ${enums.size} enums from databricks-sdk-go ${version}`);
