import { messageOf, Refusal } from '../../../functions/core/errors.ts';
import { createEmulator } from '../../emulator/emulator.ts';
import { serveEmulator } from '../../emulator/serve.ts';
import { print, tell } from '../output.ts';

interface EmulateOptions {
  readonly port: string;
  readonly slow?: boolean;
}

const PORT_HINT = 'Pass --port with a free port, or 0 to have one picked.';

export async function emulate({ port, slow }: EmulateOptions): Promise<void> {
  if (!/^\d+$/.test(port) || Number(port) > 65535) throw new Refusal(`"${port}" is not a port number`, PORT_HINT);
  const emulator = createEmulator({ clock: Date, slow });
  const { url } = await serveEmulator(emulator, Number(port)).catch((error: unknown) => {
    throw new Refusal(`cannot listen on port ${port}: ${messageOf(error)}`, PORT_HINT);
  });
  print(url);
  tell(`An empty workspace, until Ctrl-C. Use it with DATABRICKS_HOST=${url} and any DATABRICKS_TOKEN.`);
}
