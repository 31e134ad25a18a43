import { createHash, type Hash } from 'node:crypto';

export const toBytes = (text: string): Uint8Array => Buffer.from(text);

export const toText = (bytes: Uint8Array): string =>
  Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength).toString();

export const sha256 = (content: string | Uint8Array): string => createHash('sha256').update(content).digest('hex');

/** A hash that gives a git blob id, once it has been fed `size` bytes of content. */
export const gitBlobHash = (size: number): Hash => createHash('sha1').update(`blob ${size}\0`);

/** The id that git gives to a file with this content. */
export const gitBlobId = (content: Uint8Array): string => gitBlobHash(content.byteLength).update(content).digest('hex');
