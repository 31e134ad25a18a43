/** The bundle `etl`, with one job and its notebook, and the default target `dev`. */
export const jobBundle = (job: string, host = '') => ({
  'src/load.py': '# Databricks notebook source\nprint(1)\n',
  'databricks.yml': `bundle: { name: etl }
targets:
  dev: { default: true${host && `, workspace: { host: "${host}" }`} }
resources:
  jobs:
    ${job}:
      name: ${job}
      tasks: [{ task_key: load, notebook_task: { notebook_path: src/load.py } }]
`,
});
