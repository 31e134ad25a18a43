interface Closable {
  close(): Promise<unknown>;
}

/** What has been started so far, so that a start that fails halfway leaves nothing listening. */
export class Teardown {
  readonly #started: Closable[] = [];

  add<T extends Closable>(thing: T): T {
    this.#started.push(thing);
    return thing;
  }

  /** Closes the newest first. */
  async close(): Promise<void> {
    for (const thing of this.#started.splice(0).reverse()) await thing.close();
  }
}
