// Imports point one way: handlers and infra → adapters → core.
const rule = (name, from, to) => ({ name, severity: 'error', from, to });

module.exports = {
  forbidden: [
    rule('core-imports-only-core', { path: '^functions/core/' }, { path: '^(infra/|functions/(?!core/))' }),
    rule('core-knows-no-vendor', { path: '^functions/core/' }, { path: 'node_modules/@(aws-|smithy|middy|octokit)' }),
    rule(
      'core-does-no-io',
      { path: '^functions/core/' },
      { dependencyTypes: ['core'], pathNot: '^(node:)?(crypto|path|buffer|querystring)(/posix)?$' },
    ),
    rule('adapters-import-only-core', { path: '^functions/adapters/' }, { path: '^(infra/|functions/[^/]+$)' }),
    rule('functions-never-import-infra', { path: '^functions/' }, { path: '^infra/' }),
    rule(
      'emulator-shares-no-rules',
      { path: '^infra/emulator/' },
      { path: '^functions/', pathNot: '^functions/core/(json|clock)\\.ts$' },
    ),
    rule('no-cycles', {}, { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } }),
  ],
  options: { doNotFollow: { path: 'node_modules' }, tsPreCompilationDeps: true },
};
