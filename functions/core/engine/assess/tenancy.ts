import { posix } from 'node:path';
import type { BundleResource, WorkspacePaths } from '../../bundle/types.ts';
import { Refusal } from '../../errors.ts';
import { jsonEquals, member } from '../../json.ts';
import { kindOf } from '../../kinds/registry.ts';
import type { Services } from '../../ports.ts';
import { findRule } from '../../settings/rules.ts';
import { isWithin } from '../../workspace/files.ts';
import { deploymentName } from '../deployment-id.ts';
import { keys } from '../keys.ts';
import type { Guard } from '../records/approval.ts';
import { CLAIMS, type Claim } from '../records/claims.ts';
import { DESIRED, type Source } from '../records/desired.ts';
import { LISTING } from '../records/listing.ts';
import { readValue, updateRecord } from '../records/record.ts';
import { EMPTY_STATE, STATE, type State } from '../records/state.ts';

export interface Tenant {
  readonly host: string;
  readonly deployment: string;
  readonly source: Source;
  readonly paths: WorkspacePaths;
  readonly resources: readonly BundleResource[];
}

export interface Tenancy {
  /** The same deployment under the name that it had before. */
  readonly predecessor?: string;
  /** The state to plan from: our own, with the predecessor's. */
  readonly state: State;
  readonly guards: readonly Guard[];
}

type Claims = Readonly<Record<string, Claim>>;

/** A workspace takes a path with or without `/Workspace`, and one that comes from a variable has not been given it. */
function normalPath(path: string): string {
  const plain = posix.resolve('/', path).toLowerCase();
  return /^\/(workspace|volumes)(\/|$)/.test(plain) ? plain : posix.resolve(`/workspace${plain}`);
}

/** Artifacts may share a volume with other bundles, so that folder is not claimed. */
const claimOf = ({ source: { owner, folder }, paths }: Tenant): Claim => ({
  owner,
  folder,
  paths: [paths.root, paths.files, paths.state].map(normalPath),
});

/** Throws if the bundle reaches into another deployment's folders. */
export async function checkTenancy(services: Services, tenant: Tenant, own: State): Promise<Tenancy> {
  const { store } = services;
  const claims = (await readValue(store, CLAIMS, keys.claims(tenant.host))) ?? {};
  const { listing } = tenant.source;
  const folders = listing && !own.handover && (await readValue(store, LISTING, keys.listing(listing)));
  let tenancy: Tenancy = { state: own, guards: [] };
  for (const [other, claim] of Object.entries(claims)) {
    const why =
      (await whySucceeds(services, tenant, other, claim)) ??
      (folders && !folders.includes(claim.folder) && (await whyReappears(services, tenant, other, claim, folders)));
    if (!why) continue;
    const inherited = (await readValue(store, STATE, keys.state(other))) ?? EMPTY_STATE;
    // A deployment with a past of its own is no new name for another, and must not lose that past.
    if (own.handover && inherited.handover && own.handover.lineage !== inherited.handover.lineage) continue;
    tenancy = {
      predecessor: other,
      state: inherited.handover ? inherited : own,
      guards: [{ key: 'bundle.name', action: 'rename', remoteId: other, why: `${why}, and takes its resources along` }],
    };
  }
  refuseOverlap(claims, tenant, tenancy.predecessor);
  return tenancy;
}

/** Why the tenant is the deployment `other` under a new name, if it is. */
async function whySucceeds(
  { store, settings }: Services,
  tenant: Tenant,
  other: string,
  claim: Claim,
): Promise<string | undefined> {
  const { owner, folder } = tenant.source;
  if (other === tenant.deployment || claim.owner !== owner) return undefined;
  const [was, is] = [deploymentName(other), deploymentName(tenant.deployment)];
  const isInItsPlace = claim.folder === folder && was.workspace === is.workspace && was.target === is.target;
  const hasItsState = claim.paths.includes(normalPath(tenant.paths.state));
  const source = (isInItsPlace || hasItsState) && (await readValue(store, DESIRED, keys.desired(other)))?.source;
  if (!source) return undefined;
  // If the other bundle has moved to a new folder, this one is a stranger in its old place.
  if (isInItsPlace && source.folder === folder) return `the bundle was renamed from "${was.bundle}" to "${is.bundle}"`;
  // Without a rule the other can never run again, not even to give its folders up.
  const isRetired = hasItsState && !findRule(settings, { ...source, ...was });
  return isRetired ? `this replaces ${other}, which no rule leads to any more` : undefined;
}

/** A bundle that got a new name and a new folder at once is known by a resource that it has in common with its past. */
async function whyReappears(
  { store }: Services,
  { deployment, source, resources }: Tenant,
  other: string,
  claim: Claim,
  folders: readonly string[],
): Promise<string | undefined> {
  const [was, is] = [deploymentName(other), deploymentName(deployment)];
  if (other === deployment || claim.owner !== source.owner) return undefined;
  if (was.workspace !== is.workspace || was.target !== is.target) return undefined;
  const desired = await readValue(store, DESIRED, keys.desired(other));
  if (!desired || folders.includes(desired.source.folder)) return undefined;
  const state = await readValue(store, STATE, keys.state(other));
  const isShared = ({ type, name, config }: BundleResource): boolean => {
    const applied = member(state?.resources, `resources.${type}.${name}`)?.config;
    return applied !== undefined && kindOf(type)?.nameOf(applied) === kindOf(type)?.nameOf(config);
  };
  return resources.some(isShared)
    ? `the bundle was renamed from "${was.bundle}" to "${is.bundle}", and moved`
    : undefined;
}

function refuseOverlap(claims: Claims, tenant: Tenant, predecessor: string | undefined): void {
  // A folder that only holds another's counts too, since the bundle's permissions are set on each of its folders.
  const used = Object.values(tenant.paths).map(normalPath);
  for (const [other, claim] of Object.entries(claims)) {
    if (other === tenant.deployment || other === predecessor) continue;
    const overlaps = claim.paths.some((theirs) =>
      used.some((ours) => isWithin(ours, theirs) || isWithin(theirs, ours)),
    );
    if (!overlaps) continue;
    throw new Refusal(
      `this bundle's workspace paths overlap those of the deployment ${other}`,
      'Give this bundle a workspace.root_path of its own, and keep its other paths below that.',
    );
  }
}

/** Claims the folders, and keeps the predecessor's claim until its state has been taken over. */
export async function stakeClaim(services: Services, tenant: Tenant, predecessor: string | undefined): Promise<void> {
  const claim = claimOf(tenant);
  await updateRecord(services, CLAIMS, keys.claims(tenant.host), (claims = {}) => {
    refuseOverlap(claims, tenant, predecessor);
    return jsonEquals(claims[tenant.deployment], claim) ? undefined : { ...claims, [tenant.deployment]: claim };
  });
}

export async function dropClaim(services: Services, host: string, deployment: string): Promise<void> {
  await updateRecord(services, CLAIMS, keys.claims(host), (claims = {}) => {
    const { [deployment]: dropped, ...others } = claims;
    return dropped && others;
  });
}
