import { asText, isObject, type Json } from '../json.ts';

/** The name in a rule's `{ parameter: /path }`. */
export const parameterNameIn = (value: Json): string | undefined =>
  isObject(value) && Object.keys(value).join() === 'parameter' ? asText(value.parameter) : undefined;
