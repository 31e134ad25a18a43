import { integerFrom } from '../../json.ts';
import { DECIMAL } from '../value/stored.ts';
import type { Primitive } from '../value/value.ts';
import type { Shape } from './shape.ts';

const TRUE = /^(true|y|Y|yes|Yes|YES|on|On|ON)$/;
const FALSE = /^(false|n|N|no|No|NO|off|Off|OFF)$/;

/** The value as the given type, or `undefined` if it cannot be one without loss. */
export function coerce(value: Primitive, type: Shape['type']): Primitive | undefined {
  if (type === 'any') return value;
  if (value === null) return undefined;
  const text = `${value}`;
  switch (type) {
    case 'string':
      return text;
    case 'bool':
      return TRUE.test(text) || (FALSE.test(text) ? false : undefined);
    case 'int':
      return /^[-+]?\d{1,30}$/.test(text) && BigInt.asIntN(64, BigInt(text)) === BigInt(text)
        ? integerFrom(text)
        : undefined;
    case 'float':
      return DECIMAL.test(text) && Number.isFinite(Number(text)) ? Number(text) : undefined;
    default:
      return undefined;
  }
}
