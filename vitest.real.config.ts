import { defineConfig } from 'vitest/config';
import base from './vitest.config.ts';

// These tests start real servers, so they run one file at a time and apart from `npm test`.
export default defineConfig({
  test: {
    ...base.test,
    include: ['test/real/**/*.test.ts'],
    exclude: [],
    isolate: true,
    fileParallelism: false,
    // Long enough to install a server first.
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
});
