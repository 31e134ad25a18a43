import { resolveBundle } from '../../bundle/resolve.ts';
import type { ResolvedBundle } from '../../bundle/types.ts';
import type { Diagnostic } from '../../diagnostic.ts';
import { InvalidInput, Refusal } from '../../errors.ts';
import type { Json } from '../../json.ts';
import { member } from '../../json.ts';
import type { Services, WorkspaceAccess } from '../../ports.ts';
import { type Mask, maskFor } from '../../secrets.ts';
import { branchOf, findRule } from '../../settings/rules.ts';
import { parameterNameIn, type Rule, type Settings } from '../../settings/schema.ts';
import type { WorkspaceApi } from '../../workspace/api.ts';
import { hostGuard } from '../../workspace/host.ts';
import { deploymentName } from '../deployment-id.ts';
import { loadBlob } from '../records/blob.ts';
import type { Source } from '../records/desired.ts';
import { loadSnapshot } from '../records/snapshot.ts';

export interface ResolvedSource {
  readonly bundle: ResolvedBundle;
  readonly rule: Rule;
  readonly warnings: readonly Diagnostic[];
  /** The values that came from Parameter Store. */
  readonly parameters: readonly string[];
  readBlob(id: string): Promise<Uint8Array>;
}

/** Today's settings decide, whatever they said when the commit was pushed. */
export function requireRule(settings: Settings, deployment: string, source: Source): Rule {
  const rule = findRule(settings, { ...source, ...deploymentName(deployment) });
  if (rule) return rule;
  throw new Refusal(
    `no rule in the settings leads from ${source.ref} of ${source.repo} to ${deployment}`,
    'Add one to brickwright.yml and deploy the stack again.',
  );
}

/** Resolves a snapshot for its target. Without an API it is offline, and reads no secret. */
export async function resolveSource(
  services: Services & WorkspaceAccess,
  deployment: string,
  source: Source,
  api: WorkspaceApi | undefined,
): Promise<ResolvedSource> {
  const { settings, store } = services;
  const rule = requireRule(settings, deployment, source);
  const workspace = member(settings.workspaces, rule.workspace);
  const parameters: string[] = [];
  const valueOf = async ([name, value]: [string, Json]): Promise<[string, Json]> => {
    const parameter = parameterNameIn(value);
    if (parameter === undefined) return [name, value];
    if (!api) return [name, `from-${parameter}`];
    const secret = await services.parameter(parameter);
    parameters.push(secret);
    return [name, secret];
  };
  const readBlob = (id: string): Promise<Uint8Array> => loadBlob(store, id);

  const { value: bundle, diagnostics } = await resolveBundle(await loadSnapshot(store, source.snapshot), {
    target: deploymentName(deployment).target,
    variables: Object.fromEntries(await Promise.all(Object.entries(rule.variables).map(valueOf))),
    ignoreUndeclared: true,
    api,
    refuseHost: workspace && !workspace.anyHost ? hostGuard(workspace.host) : undefined,
    git: { commit: source.commit || undefined, branch: branchOf(source.ref) || undefined, originUrl: source.originUrl },
    readBlob,
  });
  const masked = maskDiagnostics(diagnostics, maskFor(parameters));
  if (!bundle) throw new InvalidInput(masked);
  return { bundle, rule, warnings: masked, parameters, readBlob };
}

export const maskDiagnostics = (diagnostics: readonly Diagnostic[], mask: Mask): Diagnostic[] =>
  diagnostics.map(({ summary, hint, ...rest }) => ({ ...rest, summary: mask(summary), hint: hint && mask(hint) }));
