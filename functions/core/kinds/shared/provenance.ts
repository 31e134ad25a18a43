import { asObject, asText, type JsonObject } from '../../json.ts';

/** Jobs and pipelines carry the path of their deployment's metadata.json, which tells bundles apart. */
export const metadataPathOf = (settings: JsonObject): string =>
  asText(asObject(settings.deployment).metadata_file_path);

/** A list that does not name the creator rules nothing out: missing our own create would make a duplicate. */
export const mayBeBy = (user: string, creator: JsonObject[string]): boolean =>
  !creator || asText(creator).toLowerCase() === user.toLowerCase();
