export async function validate(_options: unknown): Promise<void> {}
