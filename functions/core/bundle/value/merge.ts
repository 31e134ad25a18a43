import { formatLocation } from '../../diagnostic.ts';
import { type FieldPath, formatFieldPath } from '../../field-path.ts';
import type { Report } from '../report.ts';
import { describeKind, isSet, placeOf, type Value } from './value.ts';

/**
 * Later values laid over earlier ones: maps merge by key, lists are joined, a scalar replaces, and null changes
 * nothing. It takes them all at once, so that a thousand files cost no more than one of their size.
 */
export function merge(values: readonly [Value, ...Value[]], report: Report, path: FieldPath = []): Value {
  const [first, ...later] = values.filter(isSet);
  if (!first || later.length === 0) return first ?? values[0];
  for (const other of later.filter(({ kind }) => kind !== first.kind)) {
    const earlier = `${describeKind(first)} at ${formatLocation(placeOf(first))}`;
    report.error(
      placeOf(other),
      `${formatFieldPath(path)} is ${describeKind(other)} here, which cannot be merged with ${earlier}`,
      'Write both in the same form. Merging comes before variables are filled in, so override the variable itself.',
    );
  }
  const layers = [first, ...later];
  if (first.kind === 'scalar') return later.findLast(({ kind }) => kind === 'scalar') ?? first;
  if (first.kind === 'list') {
    return { ...first, items: layers.flatMap((one) => (one.kind === 'list' ? one.items : [])) };
  }

  const byKey = new Map<string, [Value, ...Value[]]>();
  for (const [key, member] of layers.flatMap((one) => (one.kind === 'map' ? [...one.members] : []))) {
    const earlier = byKey.get(key);
    if (earlier) earlier.push(member);
    else byKey.set(key, [member]);
  }
  return { ...first, members: new Map([...byKey].map(([key, all]) => [key, merge(all, report, [...path, key])])) };
}
