import { createHash } from 'node:crypto';

export const toBytes = (text: string): Uint8Array => Buffer.from(text);

export const toText = (bytes: Uint8Array): string =>
  Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength).toString();

export const sha256 = (content: string | Uint8Array): string => createHash('sha256').update(content).digest('hex');

/** The id that git gives to a file with this content. */
export const gitBlobId = (content: Uint8Array): string =>
  createHash('sha1').update(`blob ${content.byteLength}\0`).update(content).digest('hex');
