import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { toText } from '../../../core/bytes.ts';
import { type AwsAccount, clientConfig } from '../clients.ts';

/** A secret named by its ARN may be in another region. */
export function clientForSecret(account: AwsAccount, name: string): SecretsManagerClient {
  const region = name.startsWith('arn:') ? name.split(':')[3] : account.region;
  return new SecretsManagerClient(clientConfig({ ...account, region }));
}

export async function readSecret(account: AwsAccount, name: string): Promise<string | undefined> {
  const client = clientForSecret(account, name);
  const { SecretString, SecretBinary } = await client.send(new GetSecretValueCommand({ SecretId: name }));
  return SecretString ?? (SecretBinary && toText(SecretBinary));
}
