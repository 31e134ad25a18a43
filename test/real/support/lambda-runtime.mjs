import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

// What Lambda's Node runtime does, with events that come from the parent process.

const [file, name] = process.env._HANDLER.split('.');
const loading = import(pathToFileURL(join(process.env.LAMBDA_TASK_ROOT, `${file}.mjs`)).href);

process.on('message', async ({ event, context, deadline }) => {
  try {
    const handler = (await loading)[name];
    process.send({
      result: await handler(event, { ...context, getRemainingTimeInMillis: () => deadline - Date.now() }),
    });
  } catch (error) {
    process.send({ error: error.stack });
  }
});
process.on('disconnect', () => process.exit());
