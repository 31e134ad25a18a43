import type * as z from 'zod';
import { Refusal } from '../core/errors.ts';
import { jsonIn } from '../core/json.ts';
import type { Secrets } from '../core/ports.ts';

interface SecretUse<Credentials, Client> {
  /** The secret's name. */
  readonly secret: string;
  readonly schema: z.ZodType<Credentials>;
  /** What the secret should hold, for the error when it does not. */
  readonly expected: string;
  connect(credentials: Credentials): Client;
}

/** Clients by name. Each is kept, with the tokens that it has cached, until its secret is rotated. */
export class ClientsBySecret<Client> {
  readonly #clients = new Map<string, { readonly text: string; readonly client: Client }>();

  constructor(private readonly secrets: Secrets) {}

  async get<Credentials>(name: string, use: SecretUse<Credentials, Client>): Promise<Client> {
    const text = await this.secrets.read(use.secret);
    const known = this.#clients.get(name);
    if (known?.text === text) return known.client;

    const hint = `Store JSON in it with ${use.expected}.`;
    // This also drops the byte order mark of a file that was saved on Windows.
    const json = jsonIn(text.trim());
    if (json === undefined) throw new Refusal(`the secret ${use.secret} is not JSON`, hint);
    const credentials = use.schema.safeParse(json);
    if (!credentials.success) throw new Refusal(`the secret ${use.secret} holds no usable credentials`, hint);
    const client = use.connect(credentials.data);
    this.#clients.set(name, { text, client });
    return client;
  }
}
