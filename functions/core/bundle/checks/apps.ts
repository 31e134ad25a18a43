import { referencesIn } from '../../reference-syntax.ts';
import type { Context } from '../pass.ts';
import type { Report } from '../report.ts';
import { select } from '../value/edit.ts';
import { get, has, isSet, itemsOf, placeAt, placeOf, textAt, textOf, type Value } from '../value/value.ts';

export function checkApps(config: Value, { report }: Context): void {
  const owners = new Map<string, string>();
  for (const [app, [, , name]] of select(config, 'resources.apps.*')) {
    if (!isSet(app)) continue;
    const source = textAt(app, 'source_code_path');
    if (Boolean(source) === has(app, 'git_source')) {
      const summary = `the app "${name}" has ${source ? 'both source_code_path and' : 'neither source_code_path nor'} git_source`;
      report.error(placeOf(app), summary, 'Set exactly one of them.');
    } else if (source && owners.has(source)) {
      const summary = `the apps "${owners.get(source)}" and "${name}" have the same source_code_path`;
      report.error(
        placeAt(app, 'source_code_path'),
        summary,
        "Give each its own folder, or one overwrites the other's config.",
      );
    }
    owners.set(source, `${name}`);
    checkAccessIsKept(app, `${name}`, config, report);
  }
}

/** The workspace gives an app access to what it uses, and the next deploy of that resource's permissions undoes it. */
function checkAccessIsKept(app: Value, name: string, config: Value, report: Report): void {
  const principal = `\${resources.apps.${name}.service_principal_client_id}`;
  for (const [value] of select(app, 'resources.*.job|sql_warehouse|serving_endpoint|experiment|postgres.*')) {
    for (const { path } of referencesIn(textOf(value))) {
      const permissions = itemsOf(get(config, [...path.slice(0, 3), 'permissions']));
      if (
        permissions.length === 0 ||
        permissions.some((entry) => textAt(entry, 'service_principal_name') === principal)
      ) {
        continue;
      }
      report.warn(
        value.at,
        `the app "${name}" uses ${path[1]} "${path[2]}", whose permissions leave the app out, so a deploy takes its access away`,
        `Add "service_principal_name: ${principal}" to them.`,
      );
    }
  }
}
