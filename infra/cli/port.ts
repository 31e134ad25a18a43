import { Refusal } from '../../functions/core/errors.ts';

export const PORT_HINT = 'Pass --port with a free port, or 0 to have one picked.';

export function portIn(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65535) return Number(text);
  throw new Refusal(`"${text}" is not a port number`, PORT_HINT);
}
