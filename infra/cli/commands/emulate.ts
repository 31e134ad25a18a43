import { messageOf, Refusal } from '../../../functions/core/errors.ts';
import { createEmulator } from '../../emulator/emulator.ts';
import { serveEmulator } from '../../emulator/serve.ts';
import { print, tell } from '../output.ts';
import { PORT_HINT, portIn } from '../port.ts';

interface EmulateOptions {
  readonly port: string;
  readonly slow?: boolean;
}

export async function emulate({ port, slow }: EmulateOptions): Promise<void> {
  const emulator = createEmulator({ clock: Date, slow });
  const { url } = await serveEmulator(emulator, portIn(port)).catch((error: unknown) => {
    throw new Refusal(`cannot listen on port ${port}: ${messageOf(error)}`, PORT_HINT);
  });
  print(url);
  tell(`An empty workspace, until Ctrl-C. Use it with DATABRICKS_HOST=${url} and any DATABRICKS_TOKEN.`);
}
